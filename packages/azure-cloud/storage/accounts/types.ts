import type { CallOptions } from "../../async/deadline.ts";

/** A storage account that exists. */
export interface AccountRef {
  /** The account's name. */
  name: string;
  /** Default: the configured one. */
  resourceGroup?: string | undefined;
}

/** The account to use: one by name, or else the group's first that has what is asked for here, or else a new one. */
export interface AccountSpec {
  /** An account that must exist. Everything below `resourceGroup` is then ignored. */
  name?: string | undefined;
  /** Default: the configured one. */
  resourceGroup?: string | undefined;
  /** Any will do by default; a new account is `Standard_LRS`. */
  sku?: string | undefined;
  /** Any will do by default; a new account is `StorageV2`. */
  kind?: string | undefined;
  /** Any will do by default; a new account is in the configured one. */
  location?: string | undefined;
  /** An existing account must allow one of these subnets; a new one allows them all, and denies other networks. */
  subnetIds?: readonly string[] | undefined;
  /** Whether the account refuses unencrypted traffic. Either will do by default; a new account does. */
  httpsOnly?: boolean | undefined;
  /** Added to a new account's `created-by=azure`. */
  tags?: Readonly<Record<string, string>> | undefined;
  /** The start of a new account's name: up to 11 letters and digits. The rest is random. */
  prefix?: string | undefined;
}

/** An account and the means to use it. */
export interface AccountAccess {
  /** The account's name. */
  name: string;
  /** Its resource group. */
  resourceGroup: string;
  /** A secret that gives full access to the account. */
  key: string;
}

/** Finds and creates storage accounts. */
export interface StorageAccounts {
  /** Finds or creates an account, and waits until it is ready. Concurrent calls that ask alike get the same one. */
  ensure(spec?: AccountSpec, options?: CallOptions): Promise<AccountAccess>;
  /** An account's first access key. */
  getKey(account: AccountRef, options?: CallOptions): Promise<string>;
}
