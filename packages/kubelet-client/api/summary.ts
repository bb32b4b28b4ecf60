/** The kubelet's Summary API. Every integer in it is 64 bits wide, and is a `bigint` here. Times are RFC 3339 text. */

/** Time spent stalled on a resource. */
export interface PressureData {
  /** In all, as the kernel counts it. */
  total: bigint;
  /** Per cent of the last 10 s. */
  avg10: number;
  /** Per cent of the last 60 s. */
  avg60: number;
  /** Per cent of the last 300 s. */
  avg300: number;
}

/** Pressure stall information. */
export interface PressureStats {
  /** When every task was stalled. */
  full: PressureData;
  /** When some task was stalled. */
  some: PressureData;
}

/** CPU use. */
export interface CpuStats {
  /** When it was sampled. */
  time: string;
  /** The recent rate, in billionths of a core. */
  usageNanoCores?: bigint;
  /** The total since the start. */
  usageCoreNanoSeconds?: bigint;
  /** Waiting for CPU. */
  psi?: PressureStats;
}

/** Memory use. */
export interface MemoryStats {
  /** When it was sampled. */
  time: string;
  /** The limit less the working set. Absent without a limit. */
  availableBytes?: bigint;
  /** All of it, caches too. */
  usageBytes?: bigint;
  /** What cannot be reclaimed: the figure of `kubectl top`. */
  workingSetBytes?: bigint;
  /** Anonymous memory and swap cache. */
  rssBytes?: bigint;
  /** Minor faults since the start. */
  pageFaults?: bigint;
  /** Major faults since the start. */
  majorPageFaults?: bigint;
  /** Waiting for memory. */
  psi?: PressureStats;
}

/** The traffic of one interface since the start. */
export interface InterfaceStats {
  /** The interface. */
  name: string;
  /** Bytes received. */
  rxBytes?: bigint;
  /** Errors in receiving. */
  rxErrors?: bigint;
  /** Bytes sent. */
  txBytes?: bigint;
  /** Errors in sending. */
  txErrors?: bigint;
}

/** The traffic of the default interface, and of each. */
export interface NetworkStats extends InterfaceStats {
  /** When it was sampled. */
  time: string;
  /** Every interface. */
  interfaces?: InterfaceStats[];
}

/** File system use. */
export interface FsStats {
  /** When it was sampled. */
  time: string;
  /** Free on the file system. */
  availableBytes?: bigint;
  /** The size of the file system. */
  capacityBytes?: bigint;
  /** Taken by this user of it. */
  usedBytes?: bigint;
  /** Free on the file system. */
  inodesFree?: bigint;
  /** All of the file system's. */
  inodes?: bigint;
  /** Taken by this user of it. */
  inodesUsed?: bigint;
}

/** A pod's volume. */
export interface VolumeStats extends FsStats {
  /** Its name in the pod. */
  name?: string;
  /** The claim behind it. */
  pvcRef?: { name: string; namespace: string };
  /** What its driver says of it. */
  volumeHealthStats?: { abnormal: boolean };
}

/** What nodes, pods and containers all report. */
export interface ResourceStats {
  /** When the counters began. */
  startTime?: string;
  /** CPU use. */
  cpu?: CpuStats;
  /** Memory use. */
  memory?: MemoryStats;
  /** Waiting for I/O. */
  io?: { time: string; psi?: PressureStats };
  /** Swap use. */
  swap?: { time: string; swapAvailableBytes?: bigint; swapUsageBytes?: bigint };
}

/** A container, or one of the node's system groups. */
export interface ContainerStats extends ResourceStats {
  /** Its name. */
  name: string;
  /** Its writable layer. */
  rootfs?: FsStats;
  /** Its log files. */
  logs?: FsStats;
}

/** A pod. */
export interface PodStats extends ResourceStats {
  /** Which pod. */
  podRef: { name: string; namespace: string; uid: string };
  /** Its containers. */
  containers: ContainerStats[];
  /** Its traffic. */
  network?: NetworkStats;
  /** Its volumes. */
  volume?: VolumeStats[];
  /** Its local storage in all. */
  "ephemeral-storage"?: FsStats;
  /** Its processes. */
  process_stats?: { process_count?: bigint };
}

/** A node. */
export interface NodeStats extends ResourceStats {
  /** Its name. */
  nodeName: string;
  /** The kubelet, the runtime and the pods as groups. */
  systemContainers?: ContainerStats[];
  /** Its traffic. */
  network?: NetworkStats;
  /** The kubelet's file system. */
  fs?: FsStats;
  /** The runtime's file systems. */
  runtime?: { imageFs?: FsStats; containerFs?: FsStats };
  /** Process IDs: how many there may be, and are. */
  rlimit?: { time: string; maxpid?: bigint; curproc?: bigint };
}

/** The resource use of a node and its pods. */
export interface Summary {
  /** The node. */
  node: NodeStats;
  /** Its pods. */
  pods: PodStats[];
}
