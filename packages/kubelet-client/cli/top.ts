import type { ResourceStats } from "../api/summary.ts";
import type { Kubelet } from "../calls/kubelet.ts";
import { hasReason } from "../errors.ts";
import { sleep } from "../transport/deadline.ts";
import { choice, durationMs, forbid } from "./arguments.ts";
import { type Command, complain, type Invocation, report } from "./command.ts";
import { binarySize, millicores, percent } from "./format.ts";
import { select } from "./inspect.ts";

interface Usage {
  cpuNanoCores: bigint | undefined;
  memoryBytes: bigint | undefined;
}
type Order = "cpu" | "memory" | "name";

function usageOf({ cpu, memory }: ResourceStats): Usage {
  return { cpuNanoCores: cpu?.usageNanoCores, memoryBytes: memory?.workingSetBytes };
}

/** Largest first. The sort is stable, and what it is given is in the order of the names. */
function ranked<T extends Usage>(items: T[], order: Order): T[] {
  const size = (item: T) => Number((order === "cpu" ? item.cpuNanoCores : item.memoryBytes) ?? -1);
  return order === "name" ? items : items.sort((a, b) => size(b) - size(a));
}

function share(part: bigint | undefined, whole: number): number | undefined {
  return part === undefined || !(whole > 0) ? undefined : Number(part) / whole * 100;
}

const summaryOf = (kubelet: Kubelet) => kubelet.statsSummary({ onlyCpuAndMemory: true });

/** Each of these gathers a round's figures, and gives a function that prints them. */
async function nodes(invocation: Invocation, order: Order): Promise<() => Promise<number>> {
  const { target } = invocation;
  const results = await target.each(async (kubelet) => {
    const { node, pods } = await summaryOf(kubelet), usage = usageOf(node);
    const cores = target.nodes.get(kubelet.node)?.status?.capacity?.cpu ?? "";
    const cpuPercent = share(usage.cpuNanoCores, parseFloat(cores) * (cores.endsWith("m") ? 1e6 : 1e9));
    const memoryPercent = share(usage.memoryBytes, Number(usage.memoryBytes) + Number(node.memory?.availableBytes));
    return { ...usage, cpuPercent, memoryPercent, pods: pods.length };
  });
  return () =>
    report(
      invocation,
      results,
      ["NODE", "CPU", "CPU%", "MEMORY", "MEMORY%", "PODS"],
      (answers) =>
        ranked(answers.map(({ node, value }) => ({ node, ...value })), order).map((it) => {
          const cpu = [millicores(it.cpuNanoCores), percent(it.cpuPercent)];
          return [it.node, ...cpu, binarySize(it.memoryBytes), percent(it.memoryPercent), it.pods];
        }),
    );
}

async function pods(invocation: Invocation, order: Order): Promise<() => Promise<number>> {
  const results = await invocation.target.each(async (kubelet) => {
    const chosen = select((await summaryOf(kubelet)).pods, invocation.flags.namespace, (pod) => pod.podRef);
    return ranked(
      chosen.map((pod) => ({ namespace: pod.podRef.namespace, name: pod.podRef.name, ...usageOf(pod) })),
      order,
    );
  });
  return () =>
    report(invocation, results, ["NAMESPACE", "POD", "CPU", "MEMORY", "NODE"], (answers) => {
      const all = answers.flatMap(({ node, value }) => value.map((pod) => ({ node, ...pod })));
      return ranked(select(all, undefined, (pod) => pod), order)
        .map((it) => [it.namespace, it.name, millicores(it.cpuNanoCores), binarySize(it.memoryBytes), it.node]);
    });
}

export const top: Command = {
  flags: ["namespace", "sort-by", "watch", "interval"],
  maxOperands: 1,
  async run(invocation) {
    const { flags, stdout, json, signal } = invocation;
    const kind = choice("what to rank", invocation.operands[0]?.replace(/^(node|pod)$/, "$1s"), ["nodes", "pods"]);
    const order = choice<Order>("--sort-by", flags["sort-by"], ["cpu", "memory", "name"]);
    const intervalMs = durationMs("--interval", flags.interval) ?? 5000;
    if (kind === "nodes") forbid(flags, ["namespace"], "needs top pods");
    if (!flags.watch) forbid(flags, ["interval"], "needs --watch");
    for (let round = 0;; round++) {
      try {
        const print = await { nodes, pods }[kind](invocation, order);
        if (flags.watch && !json) await stdout.write(stdout.isTerminal ? "\x1b[H\x1b[2J" : round > 0 ? "\n" : "");
        const code = await print();
        if (!flags.watch) return code;
      } catch (error) {
        if (round === 0 || !hasReason(error, "Unreachable", "ConnectionLost", "Timeout", "ServerError")) throw error;
        await complain(invocation, error);
      }
      await sleep(intervalMs, signal);
    }
  },
};
