import type { CallOptions } from "../../async/deadline.ts";
import type { AccountSpec } from "../accounts/types.ts";
import type { StorageSize } from "../size.ts";

/** A blob disk to create. */
export interface BlobDiskSpec extends StorageSize {
  /** Up to 80 letters, digits, `_`, `.` and `-`. The blob is `vhds/{name}.vhd`. */
  name: string;
  /** The SKU of the account that holds it. Default `Standard_LRS`. */
  sku?: string | undefined;
  /** The account for a dedicated disk. By default the disk goes in the pool of shared accounts, which grows as needed. */
  account?: AccountSpec | undefined;
}

/** Options of {@linkcode BlobDisks.delete}. */
export interface DeleteBlobDiskOptions extends CallOptions {
  /** The resource group of the disk's account. Default: the configured one. */
  resourceGroup?: string | undefined;
}

/**
 * Creates and deletes unmanaged disks: page blobs in the fixed VHD format. Azure has retired these in favour of managed
 * disks. The first call loads `@azure/storage-blob`, which needs `--allow-env` and `--allow-sys`.
 */
export interface BlobDisks {
  /** Creates an empty disk and gives its URL. It completes or keeps an earlier one of ours, and overwrites nothing. */
  create(spec: BlobDiskSpec, options?: CallOptions): Promise<string>;
  /** Deletes a disk, if it exists. Fails as `InUse` while a machine holds it, and as `NotFound` without its account. */
  delete(diskUri: string, options?: DeleteBlobDiskOptions): Promise<void>;
}
