/** One round of summaries from 5,000 simulated nodes, each with an address and a TLS handshake of its own. */
import { KubeletClient, type Node, stringifyExact } from "@kube-ts/kubelet-client";
import { assertEquals } from "#assert";
import { eventually } from "../../tests/e2e/support/program.ts";
import { directClient, env, peakMegabytes, row, startServer } from "./measure.ts";

const NODES = 5000;
const PODS = 30;
const COUNTER = 2n ** 60n + 1n;

// The real kubelet's summary, with as many pods as a node of the largest cluster has, and a counter past 2^53.
await using real = directClient();
const model = await eventually("a summary of every pod", async () => {
  const summary = await real.at(env("KUBELET_URL")).statsSummary({ onlyCpuAndMemory: true });
  const containers = summary.pods.filter((pod) => pod.cpu).flatMap((pod) => pod.containers);
  return containers.filter((it) => it.cpu?.usageCoreNanoSeconds && it.memory).length === 4 ? summary : undefined;
});
model.node.cpu!.usageCoreNanoSeconds = COUNTER;
const page = stringifyExact({ ...model, pods: Array.from({ length: PODS }, (_, i) => model.pods[i % 3]) }, 1);

using server = await startServer(page);
const nodes = Array.from({ length: NODES }, (_, i): Node => ({
  metadata: { name: `node-${i}` },
  status: { addresses: [{ type: "InternalIP", address: `127.1.${Math.floor(i / 250)}.${i % 250 + 1}` }] },
}));
await using client = new KubeletClient({ tls: server.tls, port: server.port, token: "simulated" });

const start = performance.now();
let pods = 0;
for await (const result of client.fleet(nodes, (kubelet) => kubelet.statsSummary({ onlyCpuAndMemory: true }))) {
  if (!result.ok) {
    throw result.error;
  }
  assertEquals(result.value.node.cpu?.usageCoreNanoSeconds, COUNTER);
  pods += result.value.pods.length;
}
const seconds = (performance.now() - start) / 1000;
const megabytes = peakMegabytes();
assertEquals(pods, NODES * PODS);
const measure = `Summaries of 5,000 simulated nodes (${Math.round(page.length / 1000)} kB each)`;
row(measure, `${seconds.toFixed(1)} s`, "", `${Math.round(NODES / seconds)} nodes/s`);
row("Peak memory of that round", `${megabytes} MB`, "", "");
