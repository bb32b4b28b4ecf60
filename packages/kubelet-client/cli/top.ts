import { parseQuantity } from "../api/quantity.ts";
import type { PodStats, ResourceStats } from "../api/summary.ts";
import type { Kubelet } from "../nodes/kubelet.ts";
import { choice, durationMs, forbid } from "./arguments.ts";
import { type Command, type Invocation, report } from "./command.ts";
import { binarySize, byName, millicores, percent } from "./format.ts";
import { type Round, runRounds } from "./rounds.ts";
import { byIdentity, podScope, select } from "./select_pods.ts";

interface Usage {
  cpuNanoCores: bigint | undefined;
  memoryBytes: bigint | undefined;
}

interface PodUsage extends Usage {
  namespace: string;
  name: string;
  /** Present with `--containers`, where there is an entry for each. */
  container?: string;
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
  return part !== undefined && whole > 0 ? Number(part) / whole * 100 : undefined;
}

const summaryOf = (kubelet: Kubelet) => kubelet.statsSummary({ onlyCpuAndMemory: true });

async function rankNodes(invocation: Invocation, order: Order): ReturnType<Round> {
  const { target } = invocation;
  const results = await target.each(async (kubelet) => {
    const { node, pods } = await summaryOf(kubelet);
    const usage = usageOf(node);
    const cores = parseQuantity(target.nodes.get(kubelet.node)?.status?.capacity?.cpu ?? "0");
    const cpuPercent = share(usage.cpuNanoCores, cores * 1e9);
    const memoryPercent = share(usage.memoryBytes, Number(usage.memoryBytes) + Number(node.memory?.availableBytes));
    return { ...usage, cpuPercent, memoryPercent, pods: pods.length };
  });
  return () =>
    report(invocation, results, ["NODE", "CPU", "CPU%", "MEMORY", "MEMORY%", "PODS"], (answers) => {
      return ranked(answers.map(({ node, value }) => ({ node, ...value })), order).map((usage) => {
        const cpu = [millicores(usage.cpuNanoCores), percent(usage.cpuPercent)];
        const memory = [binarySize(usage.memoryBytes), percent(usage.memoryPercent)];
        return [usage.node, ...cpu, ...memory, usage.pods];
      });
    });
}

function podUsages(pod: PodStats, byContainer: boolean): PodUsage[] {
  const { namespace, name } = pod.podRef;
  if (!byContainer) {
    return [{ namespace, name, ...usageOf(pod) }];
  }
  const containers = pod.containers.toSorted((a, b) => byName(a.name, b.name));
  return containers.map((container) => ({ namespace, name, container: container.name, ...usageOf(container) }));
}

async function rankPods(invocation: Invocation, order: Order): ReturnType<Round> {
  const byContainer = invocation.flags.containers === true;
  const scope = await podScope(invocation);
  const results = await invocation.target.each(async (kubelet) => {
    const chosen = select((await summaryOf(kubelet)).pods, scope, (pod) => pod.podRef);
    return ranked(chosen.flatMap((pod) => podUsages(pod, byContainer)), order);
  }, scope.nodes);
  const header = ["NAMESPACE", "POD", ...byContainer ? ["CONTAINER"] : [], "CPU", "MEMORY", "NODE"];
  return () =>
    report(invocation, results, header, (answers) => {
      const usages = answers.flatMap(({ node, value }) => value.map((usage) => ({ node, ...usage })));
      return ranked(usages.sort(byIdentity), order).map((usage) => {
        const names = [usage.namespace, usage.name, ...byContainer ? [usage.container] : []];
        return [...names, millicores(usage.cpuNanoCores), binarySize(usage.memoryBytes), usage.node];
      });
    });
}

export const command: Command = {
  flags: ["namespace", "all-namespaces", "containers", "sort-by", "watch", "interval"],
  maxOperands: 1,
  selectsPods: true,
  async run(invocation) {
    const { flags, target, operands } = invocation;
    const kind = choice("what to rank", operands[0]?.replace(/^(node|pod)$/, "$1s"), ["nodes", "pods"]);
    const order = choice<Order>("--sort-by", flags["sort-by"], ["cpu", "memory", "name"]);
    const intervalMs = durationMs("--interval", flags.interval) ?? 5000;
    if (kind === "nodes") {
      forbid(flags, ["namespace", "all-namespaces", "containers"], "needs top pods");
    }
    if (kind === "nodes" && !target.isExplicit) {
      forbid(flags, ["selector"], "needs --all-nodes to select nodes");
    }
    if (!flags.watch) {
      forbid(flags, ["interval"], "needs --watch");
    }
    const rank = kind === "nodes" ? rankNodes : rankPods;
    return await runRounds(invocation, intervalMs, () => rank(invocation, order));
  },
};
