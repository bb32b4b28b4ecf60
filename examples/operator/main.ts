/** Runs the operator against the cluster of the kubeconfig that the argument names. */
import { KubeConfig } from "@kubernetes/client-node";
import { startOperator } from "./operator.ts";

const [path] = Deno.args;
if (!path) {
  console.error("Usage: main.ts KUBECONFIG");
  Deno.exit(2);
}
const kubeConfig = new KubeConfig();
kubeConfig.loadFromFile(path);
await startOperator(kubeConfig, (error) => console.error(error instanceof Error ? error.message : error));
console.log("Watching ExternalServices");
