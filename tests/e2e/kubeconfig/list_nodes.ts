/** Our side of the comparison: lists the nodes that have a label, with the kubeconfig that the environment names. */
import { KubeletError } from "@kube-ts/kubelet-client";
import { fromKubeConfig } from "@kube-ts/kubelet-client/kubernetes";

try {
  await using client = await fromKubeConfig();
  await client.listNodes({ labelSelector: Deno.args[0] });
} catch (error) {
  if (!(error instanceof KubeletError)) {
    throw error;
  }
  console.error(`${error.reason}: ${error.message}`);
  Deno.exitCode = 1;
}
