/** `/metrics` in Prometheus' text format, under kube-apiserver's names where it has the same figure. */
import type { RangeUsage } from "../allocation/ledger.ts";

const BUCKET_SECONDS = [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, Infinity];

function family(name: string, type: string, help: string, samples: string[]): string {
  return `# HELP ${name} ${help}\n# TYPE ${name} ${type}\n${samples.map((sample) => `${name}${sample}\n`).join("")}`;
}

interface Series {
  codes: Map<number, number>;
  buckets: number[];
  seconds: number;
}

export class Metrics {
  readonly #series = new Map<string, Series>();

  /** The labels must come from a fixed set, never from the request. */
  record(verb: string, resource: string, subresource: string, code: number, seconds: number): void {
    const labels = `verb="${verb}",resource="${resource}",subresource="${subresource}"`;
    let series = this.#series.get(labels);
    if (!series) {
      this.#series.set(
        labels,
        series = { codes: new Map(), buckets: BUCKET_SECONDS.map(() => 0), seconds: 0 },
      );
    }
    series.codes.set(code, (series.codes.get(code) ?? 0) + 1);
    series.seconds += seconds;
    for (let index = BUCKET_SECONDS.length - 1; index >= 0 && seconds <= BUCKET_SECONDS[index]!; index--) {
      series.buckets[index]!++;
    }
  }

  render(usage: RangeUsage[]): string {
    const all = [...this.#series];
    const counts = all.flatMap(([labels, { codes }]) =>
      [...codes].map(([code, n]) => `{${labels},code="${code}"} ${n}`)
    );
    const durations = all.flatMap(([labels, { buckets, seconds }]) => [
      ...BUCKET_SECONDS.map((bound, i) => `_bucket{${labels},le="${bound < Infinity ? bound : "+Inf"}"} ${buckets[i]}`),
      `_sum{${labels}} ${seconds}`,
      `_count{${labels}} ${buckets.at(-1)}`,
    ]);
    const gauges = (allocator: string, noun: string, label: string, ranges: RangeUsage[]) => {
      const gauge = (state: string, count: (range: RangeUsage) => number | bigint) =>
        family(
          `kube_apiserver_${allocator}_allocator_${state}_${noun}`,
          "gauge",
          `Values ${state} in the range.`,
          ranges.map((range) => `{${label}="${range.range}"} ${count(range)}`),
        );
      return gauge("allocated", ({ used }) => used) + gauge("available", ({ size, used }) => size - BigInt(used));
    };
    return family("apiserver_request_total", "counter", "Requests answered.", counts) +
      family("apiserver_request_duration_seconds", "histogram", "Time until a reply began.", durations) +
      gauges("clusterip", "ips", "cidr", usage.filter(({ kind }) => kind !== "NodePort")) +
      gauges("nodeport", "ports", "range", usage.filter(({ kind }) => kind === "NodePort"));
  }
}
