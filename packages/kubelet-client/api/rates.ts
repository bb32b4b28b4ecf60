import type { NetworkStats, ResourceStats, Summary } from "./summary.ts";

/**
 * How fast the counters of a node, pod or container grew between two summaries. A rate is `undefined` when it cannot
 * be known: the counter is missing, it was reset, or the kubelet has taken no new sample.
 */
export interface Rates {
  /** The mean number of cores in use. */
  cpuCores: number | undefined;
  /** Page faults that had to read from a disk. */
  majorPageFaultsPerSecond: number | undefined;
  /** Bytes received on the default interface. Containers have none of their own. */
  rxBytesPerSecond: number | undefined;
  /** Bytes sent on the default interface. Containers have none of their own. */
  txBytesPerSecond: number | undefined;
}

/** The rates of a pod and its containers. */
export interface PodRates extends Rates {
  /** Which pod. */
  podRef: { name: string; namespace: string; uid: string };
  /** Its containers in the later summary. */
  containers: (Rates & { name: string })[];
}

/** The rates of a node and its pods. */
export interface SummaryRates {
  /** The whole node. */
  node: Rates;
  /** The pods of the later summary, in its order. */
  pods: PodRates[];
}

type Counters = ResourceStats & { network?: NetworkStats };
type Sample<K extends string> = { time: string } & { [key in K]?: bigint };

/** Uses the samples' own times, because a kubelet serves the same sample for 10 s or more. */
function perSecond<K extends string>(counter: K, earlier?: Sample<K>, later?: Sample<K>): number | undefined {
  const from: bigint | undefined = earlier?.[counter];
  const to: bigint | undefined = later?.[counter];
  if (!earlier || !later || from === undefined || to === undefined || to < from) {
    return undefined;
  }
  const seconds = (Date.parse(later.time) - Date.parse(earlier.time)) / 1000;
  return seconds > 0 ? Number(to - from) / seconds : undefined;
}

function ratesOf(earlier: Counters | undefined, later: Counters): Rates {
  // A restart resets the counters, which may since have grown past their old values.
  const baseline = earlier?.startTime === later.startTime ? earlier : undefined;
  const nanoCores = perSecond("usageCoreNanoSeconds", baseline?.cpu, later.cpu);
  return {
    cpuCores: nanoCores === undefined ? undefined : nanoCores / 1e9,
    majorPageFaultsPerSecond: perSecond("majorPageFaults", baseline?.memory, later.memory),
    rxBytesPerSecond: perSecond("rxBytes", baseline?.network, later.network),
    txBytesPerSecond: perSecond("txBytes", baseline?.network, later.network),
  };
}

/**
 * The rates between two summaries of one node. Pods are matched by UID, so a pod that was made again under its old
 * name has no rates yet. Take the summaries at least 20 s apart to be sure that every counter has a new sample.
 *
 * @throws {TypeError} If the summaries are of different nodes.
 *
 * @example
 * ```ts ignore
 * const earlier = await kubelet.statsSummary();
 * await new Promise((resolve) => setTimeout(resolve, 20_000));
 * const { node } = summaryRates(earlier, await kubelet.statsSummary());
 * console.log(node.cpuCores, node.rxBytesPerSecond);
 * ```
 */
export function summaryRates(earlier: Summary, later: Summary): SummaryRates {
  if (earlier.node.nodeName !== later.node.nodeName) {
    const names = [earlier, later].map(({ node }) => JSON.stringify(node.nodeName));
    throw new TypeError(`Cannot compute rates between the nodes ${names.join(" and ")}: give summaries of one node`);
  }
  const earlierPods = new Map(earlier.pods.map((pod) => [pod.podRef.uid, pod]));
  const pods = later.pods.map((pod) => {
    const earlierPod = earlierPods.get(pod.podRef.uid);
    const containers = pod.containers.map((container) => {
      const earlierContainer = earlierPod?.containers.find(({ name }) => name === container.name);
      return { name: container.name, ...ratesOf(earlierContainer, container) };
    });
    return { podRef: pod.podRef, ...ratesOf(earlierPod, pod), containers };
  });
  return { node: ratesOf(earlier.node, later.node), pods };
}
