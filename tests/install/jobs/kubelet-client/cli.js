import assert from "node:assert/strict";
import { main } from "@kube-ts/kubelet-client/cli";
import { KubeletSimulator } from "@kube-ts/kubelet-client/testing";

const simulator = new KubeletSimulator(), server = await simulator.listen();
assert.equal(await main(["health", "--url", server.url]), 0);
simulator.checks.syncloop = false;
assert.equal(await main(["health", "--url", server.url]), 1);
await server.close();
console.log("job done");
