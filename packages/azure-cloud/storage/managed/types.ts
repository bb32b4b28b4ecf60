import type { CallOptions } from "../../async/deadline.ts";
import type { StorageSize } from "../size.ts";

/** A managed disk to create. A copy may leave out the size, and then has its source's. */
export interface ManagedDiskSpec extends StorageSize {
  /** Up to 80 letters, digits, `_`, `.` and `-`. */
  name: string;
  /** Such as `Premium_LRS`. Default `Standard_LRS`. */
  sku?: string | undefined;
  /** Default: the configured one. */
  resourceGroup?: string | undefined;
  /** A node's zone label, such as `eastus-1`. A fault domain (`0`) is ignored, as is any zone for a `_ZRS` disk. */
  zone?: string | undefined;
  /** Added to `created-by=kubernetes-azure-dd`, with each `/` turned into `-`. */
  tags?: Readonly<Record<string, string>> | undefined;
  /** The snapshot or disk to copy, by ID, or by name in the new disk's resource group. Default: an empty disk. */
  source?: { type: "snapshot" | "volume"; id: string } | undefined;
  /** Operations a second. Only for `UltraSSD_LRS` (default 500) and `PremiumV2_LRS`. */
  diskIOPSReadWrite?: number | undefined;
  /** Megabytes a second. Only for `UltraSSD_LRS` (default 100) and `PremiumV2_LRS`. */
  diskMBpsReadWrite?: number | undefined;
  /** The ID of a disk encryption set, for a customer-managed key. */
  diskEncryptionSetId?: string | undefined;
  /** How many nodes may attach the disk at once. Default 1. */
  maxShares?: number | undefined;
}

/** Creates, grows and deletes managed disks. Each call can safely be repeated. */
export interface ManagedDisks {
  /**
   * Creates a disk, waits until it is ready, and gives its ID. A disk of that name that already fits is left as it is;
   * one that does not is a `Conflict`.
   */
  create(spec: ManagedDiskSpec, options?: CallOptions): Promise<string>;
  /** Grows a disk, and gives its size in GiB. One that is large enough is left alone; otherwise, attached is `InUse`. */
  resize(diskId: string, size: StorageSize, options?: CallOptions): Promise<number>;
  /** Deletes a disk, if it exists. Fails as `InUse` while it is attached, or being attached or detached. */
  delete(diskId: string, options?: CallOptions): Promise<void>;
}
