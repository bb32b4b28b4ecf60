/** Reads every kubelet through the API server. */
import { KubeletError } from "@kube-ts/kubelet-client";
import type { KubeletClient, Node, ResourceStats, Summary } from "@kube-ts/kubelet-client";
import { parseQuantity } from "./quantity.ts";

/** CPU in cores, and memory in bytes. A figure that was not reported is `undefined`. */
export interface Resources {
  cpu: number | undefined;
  memory: number | undefined;
}

export interface PodUsage extends Resources {
  name: string;
  namespace: string;
}

/** What a kubelet answered. Its pods come busiest first. */
export interface Reading {
  used: Resources;
  pods: PodUsage[];
}

/** Why a kubelet did not. */
export interface Failure {
  problem: "Unreachable" | "No access" | "Not read";
  detail: string;
}

export type NodeUsage = { name: string; facts: string[]; ready: boolean; allocatable: Resources } & (Reading | Failure);

export interface ReadOptions {
  /** Which nodes to show. Default: all. */
  labelSelector?: string | undefined;
  /** The time allowed for each node. Default: 5 s. */
  nodeTimeoutMs?: number | undefined;
  /** The time allowed for the whole cluster. Default: 20 s. */
  timeoutMs?: number | undefined;
}

const { compare } = new Intl.Collator("en", { numeric: true });

function resourcesOf({ cpu, memory }: ResourceStats): Resources {
  const nanoCores = cpu?.usageNanoCores, bytes = memory?.workingSetBytes;
  return {
    cpu: nanoCores === undefined ? undefined : Number(nanoCores) / 1e9,
    memory: bytes === undefined ? undefined : Number(bytes),
  };
}

function readingOf(summary: Summary): Reading {
  const pods = summary.pods.map((pod) => ({ ...pod.podRef, ...resourcesOf(pod) }));
  pods.sort((a, b) => (b.cpu ?? 0) - (a.cpu ?? 0) || (b.memory ?? 0) - (a.memory ?? 0) || compare(a.name, b.name));
  return { used: resourcesOf(summary.node), pods };
}

function failureOf(error: Error): Failure {
  if (!(error instanceof KubeletError)) return { problem: "Not read", detail: error.message };
  const isDenied = error.reason === "Forbidden" || error.reason === "Unauthorized";
  if (isDenied) return { problem: "No access", detail: error.detail };
  return { problem: "Unreachable", detail: (error.status ? "Through the API server: " : "") + error.detail };
}

function describe({ metadata, status }: Node) {
  const { name = "", labels = {} } = metadata ?? {};
  const address = status?.addresses?.find(({ type }) => type === "InternalIP")?.address;
  const facts = [address, labels["node.kubernetes.io/instance-type"], labels["topology.kubernetes.io/zone"]];
  return {
    name,
    facts: facts.filter((fact): fact is string => !!fact),
    ready: status?.conditions?.some(({ type, status }) => type === "Ready" && status === "True") ?? false,
    allocatable: { cpu: parseQuantity(status?.allocatable?.cpu), memory: parseQuantity(status?.allocatable?.memory) },
  };
}

/** Every node, those that did not answer first. It rejects only if the nodes cannot be listed. */
export async function readUsage(client: KubeletClient, options: ReadOptions = {}): Promise<NodeUsage[]> {
  const { labelSelector, nodeTimeoutMs = 5000, timeoutMs = 20_000 } = options;
  const signal = AbortSignal.timeout(timeoutMs);
  const nodes = await client.listNodes({ labelSelector, timeoutMs });
  const outcomes = new Map<string, Reading | Failure>();
  const results = client.fleet(
    nodes,
    async (kubelet) => readingOf(await kubelet.statsSummary({ onlyCpuAndMemory: true })),
    { signal, timeoutMs: nodeTimeoutMs },
  );
  try {
    for await (const result of results) outcomes.set(result.node, result.ok ? result.value : failureOf(result.error));
  } catch (error) {
    if (!signal.aborted) throw error;
  }
  const late: Failure = { problem: "Not read", detail: `the ${timeoutMs / 1000} s allowed for the cluster ran out` };
  return nodes.map(describe)
    .map((node) => ({ ...node, ...outcomes.get(node.name) ?? late }))
    .sort((a, b) => Number("problem" in b) - Number("problem" in a) || compare(a.name, b.name));
}
