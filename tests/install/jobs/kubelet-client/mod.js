import assert from "node:assert/strict";
import { KubeletClient } from "@kube-ts/kubelet-client";
import { KubeletSimulator } from "@kube-ts/kubelet-client/testing";

const simulator = new KubeletSimulator({
  pods: [{ name: "web" }],
  exec: ({ command, stdout }) => stdout(command.join(" ")).then(() => 3),
});
const container = { namespace: "default", pod: "web", container: "main" };
simulator.appendLog(container, "started");
const server = await simulator.listen();
const client = new KubeletClient({ nodes: [server.node], https: false }), kubelet = client.node("node1");

assert.deepEqual((await kubelet.pods()).items.map((pod) => pod.metadata.name), ["web"]);
assert.equal(typeof (await kubelet.statsSummary()).node.cpu?.usageNanoCores, "bigint");
const lines = [];
for await (const line of kubelet.containerLogLines(container)) lines.push(line);
assert.deepEqual(lines, ["started"]);
const echo = await kubelet.exec(container, ["echo", "hello"]);
assert.deepEqual(await echo.output(), { exitCode: 3, stdout: "echo hello", stderr: "" });

await client.close();
await server.close();
console.log("job done");
