import type { CallOptions } from "../../async/deadline.ts";

/** Options of {@linkcode DiskAttachments.attach}. */
export interface AttachOptions extends CallOptions {
  /**
   * The host's cache. Default `ReadOnly`. It is always `None` where Azure has no cache: from 4096 GiB up, and for
   * shared, Ultra and Premium v2 disks.
   */
  caching?: "None" | "ReadOnly" | "ReadWrite" | undefined;
  /** The name of a blob disk on the node. Default: the blob's, without `.vhd`. A managed disk keeps its own. */
  name?: string | undefined;
}

/**
 * Attaches disks to nodes, in availability sets and scale sets alike. A disk's URI is a managed disk's ID or a blob
 * disk's URL; where a call takes `disk`, its name on the node will do too. Changes to one node are made one at a time.
 */
export interface DiskAttachments {
  /**
   * Attaches a disk at the lowest free LUN, and gives that; or gives the LUN that it has there already. Fails as
   * `DanglingAttachment`, with `nodeName`, if another node holds it, and as `LimitExceeded` if all 64 LUNs are taken.
   */
  attach(nodeName: string, diskUri: string, options?: AttachOptions): Promise<number>;
  /** Detaches a disk. It is no error if the disk is not attached, or if Azure says that the node is gone. */
  detach(nodeName: string, disk: string, options?: CallOptions): Promise<void>;
  /** A disk's LUN. Fails as `NotFound` if it is not attached, or is being detached. */
  getLun(nodeName: string, disk: string, options?: CallOptions): Promise<number>;
  /** Whether each disk is attached, from the cache however old. If the node is gone, none is. */
  areAttached(nodeName: string, disks: readonly string[], options?: CallOptions): Promise<Record<string, boolean>>;
}
