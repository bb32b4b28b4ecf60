/** Parsing the real kubelet's cAdvisor page, against parse-prometheus-text-format. */
import { createRequire } from "node:module";
import { parseMetrics, parseMetricsStream } from "@kube-ts/kubelet-client";
import { assertEquals } from "#assert";
import { directClient, env, race, ratioRow } from "./measure.ts";

type PeerFamily = { name: string; metrics: { value: string; labels?: Record<string, string> }[] };
const peerParse: (text: string) => PeerFamily[] = createRequire(`${env("PEERS")}/`)("parse-prometheus-text-format");

await using client = directClient();
const bytes = await new Response(await client.at(env("KUBELET_URL")).metricsText("cadvisor")).bytes();
const text = () => new TextDecoder().decode(bytes);
async function* chunks() {
  for (let start = 0; start < bytes.length; start += 16384) {
    yield bytes.subarray(start, start + 16384);
  }
}

// Both must find the same series, or the race means nothing.
const series = parseMetrics(text()).flatMap(({ name, samples }) => samples.map((it) => [name, it.labels, it.value]));
assertEquals(
  series,
  peerParse(text()).flatMap(({ name, metrics }) => metrics.map((it) => [name, it.labels ?? {}, Number(it.value)])),
);

const ms = await race({
  peer: () => peerParse(text()),
  whole: () => parseMetrics(text()),
  streamed: () => Array.fromAsync(parseMetricsStream(chunks())),
}, { rounds: 8, calls: 40 });
const page = `${Math.round(bytes.length / 1000)} kB, ${series.length} series`;
ratioRow(`cAdvisor page (${page}), whole`, ms.whole, ms.peer);
ratioRow("The same page, streamed", ms.streamed, ms.peer);
