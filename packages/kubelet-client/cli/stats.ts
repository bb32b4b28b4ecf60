import { type Rates, summaryRates } from "../api/rates.ts";
import type { FsStats, NodeStats, PodStats, PressureStats, Summary } from "../api/summary.ts";
import { sleep } from "../transport/deadline.ts";
import { durationMs } from "./arguments.ts";
import { type Command, type Invocation, report } from "./command.ts";
import { binarySize, millicores, type Row } from "./format.ts";
import { runRounds } from "./rounds.ts";
import { podScope, select } from "./select_pods.ts";

/** A kubelet samples each pod's counters at most this far apart. */
const SAMPLING_MS = 20_000;
const HEADER = ["NODE", "NAMESPACE", "POD", "CPU", "MEMORY", "DISK", "RECEIVED", "SENT"]
  .concat("RX/S", "TX/S", "SWAP", "CPU-PSI", "MEM-PSI", "IO-PSI");
const MEAN_NOTE = "RX/S and TX/S are means since the start. For current rates, add --interval 20s or --watch.\n";

type NetworkRates = Pick<Rates, "rxBytesPerSecond" | "txBytesPerSecond">;

/** The mean rates since the counters began, which is all that one summary can tell. */
function meanRates({ startTime = "", network }: NodeStats | PodStats): NetworkRates {
  const seconds = (Date.parse(network?.time ?? "") - Date.parse(startTime)) / 1000;
  const mean = (bytes?: bigint) => bytes !== undefined && seconds > 0 ? Number(bytes) / seconds : undefined;
  return { rxBytesPerSecond: mean(network?.rxBytes), txBytesPerSecond: mean(network?.txBytes) };
}

/** The share of the last 10 s in which some task was stalled. */
function pressure(psi: PressureStats | undefined): string | undefined {
  return psi && `${psi.some.avg10.toFixed(1)}%`;
}

function cells(stats: NodeStats | PodStats, disk: FsStats | undefined, rates: NetworkRates = meanRates(stats)): Row {
  const { cpu, memory, network, swap, io } = stats;
  const sizes = [memory?.workingSetBytes, disk?.usedBytes, network?.rxBytes, network?.txBytes];
  return [
    millicores(cpu?.usageNanoCores),
    ...[...sizes, rates.rxBytesPerSecond, rates.txBytesPerSecond, swap?.swapUsageBytes].map(binarySize),
    ...[cpu?.psi, memory?.psi, io?.psi].map(pressure),
  ];
}

/** A node's summary, with its rates if an earlier one is known. */
type Sample = Summary & { rates?: ReturnType<typeof summaryRates> };

export function statsRows({ node, value }: { node: string; value: Sample }): Row[] {
  const podRows = value.pods.map((pod, index) => {
    const { namespace, name } = pod.podRef;
    return [node, namespace, name, ...cells(pod, pod["ephemeral-storage"], value.rates?.pods[index])];
  });
  return [[node, undefined, "(whole node)", ...cells(value.node, value.node.fs, value.rates?.node)], ...podRows];
}

/** Takes a summary of each node. `latest` holds the one before, and is updated. */
async function sample(invocation: Invocation, latest: Map<string, Summary>): Promise<() => Promise<number>> {
  const scope = await podScope(invocation);
  const results = await invocation.target.each(async (kubelet): Promise<Sample> => {
    const whole = await kubelet.statsSummary();
    const summary = { ...whole, pods: select(whole.pods, scope, (pod) => pod.podRef) };
    const earlier = latest.get(kubelet.node);
    latest.set(kubelet.node, summary);
    return earlier ? { ...summary, rates: summaryRates(earlier, summary) } : summary;
  }, scope.nodes);
  return () => report(invocation, results, HEADER, (answers) => answers.flatMap(statsRows));
}

export const command: Command = {
  flags: ["namespace", "all-namespaces", "watch", "interval"],
  maxOperands: 0,
  selectsPods: true,
  async run(invocation) {
    const { flags, json, stderr, signal } = invocation;
    const intervalMs = durationMs("--interval", flags.interval);
    const latest = new Map<string, Summary>();
    if (intervalMs !== undefined && !flags.watch) {
      await sample(invocation, latest);
      await sleep(intervalMs, signal);
    }
    const code = await runRounds(invocation, intervalMs ?? SAMPLING_MS, () => sample(invocation, latest));
    if (intervalMs === undefined && latest.size > 0 && stderr.isTerminal && !json) {
      await stderr.write(MEAN_NOTE);
    }
    return code;
  },
};
