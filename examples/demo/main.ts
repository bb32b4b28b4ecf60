/** `deno task demo`: the four packages at work together, on loopback. */
import { type Cluster, startCluster } from "./cluster.ts";
import { STORY } from "./story.ts";
import { simulateSurroundings, type Surroundings } from "./surroundings.ts";

const INTRODUCTION = `The life of a LoadBalancer Service, through all four packages.

  Real:       the packages, and the HTTP between them and the simulators
  Simulated:  Azure Resource Manager, the Instance Metadata Service, the kubelet, the pod and the cluster's network

Nothing leaves 127.0.0.1: the addresses below are never dialled.`;

/** Tells the story up to the first step that does not hold, and gives the exit code. */
export async function tell(around: Surroundings, cluster: Cluster, print: (text: string) => void): Promise<number> {
  print(INTRODUCTION);
  for (const [index, step] of STORY.entries()) {
    print(`\n${index + 1}. ${step.title}`);
    try {
      for (const line of await step.run(around, cluster)) {
        print(`   ${line}`);
      }
    } catch (error) {
      print(`\nStep ${index + 1} did not hold: ${error instanceof Error ? error.message : error}`);
      return 1;
    }
  }
  print(`\nAll ${STORY.length} steps held. The code is in examples/demo/.`);
  return 0;
}

if (import.meta.main) {
  await using around = await simulateSurroundings();
  await using cluster = await startCluster(around);
  Deno.exitCode = await tell(around, cluster, console.log);
}
