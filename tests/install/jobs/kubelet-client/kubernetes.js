import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { fromKubeConfig } from "@kube-ts/kubelet-client/kubernetes";
import { ApiServerSimulator, KubeletSimulator } from "@kube-ts/kubelet-client/testing";

const server = await new ApiServerSimulator({ kubelets: [new KubeletSimulator()], token: "t0k" }).listen();
writeFileSync(
  "kubeconfig",
  `current-context: test
contexts: [{ name: test, context: { cluster: test, user: test } }]
clusters: [{ name: test, cluster: { server: "${server.url}" } }]
users: [{ name: test, user: { token: t0k } }]`,
);
const client = await fromKubeConfig({ kubeconfig: "kubeconfig", allowTokenOverHttp: true });
assert.equal((await client.node("node1").statsSummary()).node.nodeName, "node1");
await client.close();
await server.close();
console.log("job done");
