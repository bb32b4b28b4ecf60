import type { CallOptions } from "../../async/deadline.ts";
import type { AccountAccess, AccountRef, AccountSpec } from "../accounts/types.ts";
import type { StorageSize } from "../size.ts";

/** A file share to create. */
export interface FileShareSpec extends StorageSize {
  /** 3 to 63 lower-case letters, digits and single hyphens. */
  name: string;
  /**
   * Default `SMB`, in an account that allows only HTTPS. `NFS` takes a `Premium_LRS` account that allows plain traffic,
   * and that by default admits only the cluster's subnet.
   */
  protocol?: "SMB" | "NFS" | undefined;
  /** The account to hold it, by default `Standard_LRS`. A premium one is `FileStorage`, with shares from 100 GiB. */
  account?: AccountSpec | undefined;
}

/** Creates, grows and deletes Azure Files shares. Each call can safely be repeated. */
export interface FileShares {
  /** Creates a share, and its account if need be, and gives the account. A share that exists is left as it is. */
  create(spec: FileShareSpec, options?: CallOptions): Promise<AccountAccess>;
  /** Raises a share's quota, and gives it in GiB. It never lowers one. */
  resize(account: AccountRef, name: string, size: StorageSize, options?: CallOptions): Promise<number>;
  /** Deletes a share and its files, if it exists. The account stays. */
  delete(account: AccountRef, name: string, options?: CallOptions): Promise<void>;
}
