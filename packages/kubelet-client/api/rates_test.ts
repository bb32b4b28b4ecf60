import { assertEquals, assertThrows } from "#assert";
import { summaryRates } from "./rates.ts";

/** A summary in which every counter stands at `count`. */
function summary(second: number, count: bigint, { uid = "a", startTime = "boot", nodeName = "node1" } = {}) {
  const time = new Date(second * 1000).toISOString();
  const counters = {
    startTime,
    cpu: { time, usageCoreNanoSeconds: count * 10n ** 9n },
    memory: { time, majorPageFaults: count * 2n },
  };
  const network = { time, name: "eth0", rxBytes: count * 3n, txBytes: count * 4n };
  const podRef = { namespace: "default", name: "web", uid };
  return {
    node: { nodeName, ...counters, network },
    pods: [{ podRef, ...counters, network, containers: [{ name: "main", ...counters }] }],
  };
}

Deno.test("summaryRates() divides by the samples' own times, exactly past 2^53", () => {
  const { node, pods } = summaryRates(summary(0, 2n ** 60n), summary(10, 2n ** 60n + 5n));
  assertEquals(node, { cpuCores: 0.5, majorPageFaultsPerSecond: 1, rxBytesPerSecond: 1.5, txBytesPerSecond: 2 });
  assertEquals([pods[0]?.rxBytesPerSecond, pods[0]?.containers[0]?.cpuCores], [1.5, 0.5]);
});

const unknowable = {
  "a counter that fell": summary(20, 1n),
  "a restart whose counter has passed the old one": summary(20, 99n, { startTime: "later" }),
  "a new pod of the same name": summary(20, 99n, { uid: "b" }),
  "the same sample": summary(10, 50n),
  "an older sample": summary(5, 60n),
};
for (const [name, later] of Object.entries(unknowable)) {
  Deno.test(`summaryRates() gives no rate for ${name}`, () => {
    const [pod] = summaryRates(summary(10, 50n), later).pods;
    assertEquals([pod?.podRef.name, pod?.cpuCores, pod?.rxBytesPerSecond], ["web", undefined, undefined]);
    assertEquals(pod?.containers.map(({ cpuCores }) => cpuCores), [undefined]);
  });
}

Deno.test("summaryRates() refuses two nodes", () => {
  assertThrows(() => summaryRates(summary(0, 0n), summary(1, 1n, { nodeName: "node2" })), TypeError, "node2");
});
