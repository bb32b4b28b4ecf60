/** Memory while a slow reader takes a log of 1 GB over TLS, from a server that sends as fast as it may. */
import { KubeletClient } from "@kube-ts/kubelet-client";
import { assertEquals } from "#assert";
import { peakMegabytes, row, startServer } from "./measure.ts";

const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

using server = await startServer();
await using client = new KubeletClient({ tls: server.tls });
const log = await client.at(`https://127.0.0.1:${server.port}`).containerLogs({
  namespace: "a",
  pod: "b",
  container: "c",
});
let bytes = 0;
let early = 0;
for await (const chunk of log) {
  const passes = (step: number) => Math.floor((bytes + chunk.length) / step) > Math.floor(bytes / step);
  if (passes(1e8)) {
    early ||= peakMegabytes();
  }
  // A long stall comes only after the first reading, so that whatever it piles up counts as growth.
  if (passes(2.5e8)) {
    await pause(2000);
  } else if (passes(1e6)) {
    await pause(5);
  }
  bytes += chunk.length;
}
assertEquals(bytes, 1e9);
const growth = peakMegabytes() - early;
const figures = `${early} MB at 100 MB read, ${early + growth} MB at the end`;
row("Peak memory, slow reader of a 1 GB log", figures, "", `+${growth} MB`);
