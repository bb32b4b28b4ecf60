import type { Environment } from "../environment/environment.ts";

/** The `api-version` for each family of resources. */
export type ApiVersions = Record<
  "network" | "scaleSetNetwork" | "compute" | "disks" | "storageAccounts" | "fileShares",
  string
>;

/** A PUT erases what its API version cannot express, so each cloud gets a recent one. National clouds lag behind. */
export function apiVersionsFor({ name, isAzureStack }: Environment): ApiVersions {
  const versions = (network: string, compute: string, disks: string, storage: string): ApiVersions => (
    { network, scaleSetNetwork: "2018-10-01", compute, disks, storageAccounts: storage, fileShares: storage }
  );
  if (isAzureStack) {
    const stack = versions("2019-06-01", "2019-07-01", "2019-07-01", "2019-06-01");
    return { ...stack, scaleSetNetwork: "2017-03-30", storageAccounts: "2018-02-01" };
  }
  return name === "AzurePublicCloud"
    ? versions("2025-05-01", "2025-04-01", "2025-01-02", "2025-01-01")
    : versions("2023-11-01", "2024-03-01", "2023-10-02", "2023-05-01");
}
