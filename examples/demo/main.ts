/** `deno task demo`: the four packages at work together, on loopback. */
import { type Cluster, startCluster } from "./cluster.ts";
import { STEPS } from "./steps.ts";
import { type Simulators, startSimulators } from "./simulators.ts";

const INTRODUCTION = `The life of a LoadBalancer Service, through all four packages.

  Real:       the packages, and the HTTP between them and the simulators
  Simulated:  Azure Resource Manager, the Instance Metadata Service, the kubelet, the pod and the cluster's network

Nothing leaves 127.0.0.1: the addresses below are never dialled.`;

/** Runs the steps up to the first that does not hold, and gives the exit code. */
export async function runSteps(
  simulators: Simulators,
  cluster: Cluster,
  print: (text: string) => void,
): Promise<number> {
  print(INTRODUCTION);
  for (const [index, step] of STEPS.entries()) {
    print(`\n${index + 1}. ${step.title}`);
    try {
      for (const line of await step.run(simulators, cluster)) {
        print(`   ${line}`);
      }
    } catch (error) {
      print(`\nStep ${index + 1} did not hold: ${error instanceof Error ? error.message : error}`);
      return 1;
    }
  }
  print(`\nAll ${STEPS.length} steps held. The code is in examples/demo/.`);
  return 0;
}

if (import.meta.main) {
  await using simulators = await startSimulators();
  await using cluster = await startCluster(simulators);
  Deno.exitCode = await runSteps(simulators, cluster, console.log);
}
