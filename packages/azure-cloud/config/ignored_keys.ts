/** Keys that cloud-provider-azure or another Azure tool reads, and this provider does not. They are no typos. */

/** Each warning, with the keys that get it. */
const WARNINGS: Record<string, readonly string[]> = {
  "is not implemented by this provider, and is ignored": [
    "aadMSIDataPlaneIdentityPath",
    "auxiliaryTokenProvider",
    "disableAPICallCache",
    "disableAzureStackCloud",
    "disableCloudProvider",
    "enableMigrateToIPBasedBackendPoolAPI",
    "enableMinimumRetryAfter",
    "listVmssVirtualMachinesWithoutInstanceView",
    "serviceGatewayEnabled",
  ],
  "has no effect: this provider has no such cache": [
    "availabilitySetsCacheTTLInSeconds",
    "nonVmssUniformNodesCacheTTLInSeconds",
    "plsCacheTTLInSeconds",
    "publicIPCacheTTLInSeconds",
    "vmssFlexCacheTTLInSeconds",
    "vmssFlexVMCacheTTLInSeconds",
  ],
  "has no effect: this provider has no such client": [
    "attachDetachDiskRateLimit",
    "availabilitySetRateLimit",
    "containerServiceRateLimit",
    "deploymentRateLimit",
    "ipGroupRateLimit",
    "natGatewayRateLimit",
    "privateDNSRateLimit",
    "privateDNSZoneGroupRateLimit",
    "privateEndpointRateLimit",
    "serviceGatewayRateLimit",
    "virtualNetworkRateLimit",
  ],
  "has no effect: this provider does not wait there": [
    "loadBalancerBackendPoolUpdateIntervalInSeconds",
    "routeUpdateWaitingInSeconds",
  ],
  "has no effect: cloud-provider-azure has dropped it too": [
    "cloudProviderBackoffMode",
    "nodePoolsWithoutDedicatedSLB",
  ],
  "is read by the Key Vault KMS plugin, and is ignored here": [
    "providerKeyName",
    "providerKeyVersion",
    "providerVaultName",
  ],
};

/** The warning for a key that is known but not read, in any case; `undefined` for every other key. */
export function ignoredKeyWarning(key: string): string | undefined {
  const isKey = (known: string) => known.toLowerCase() === key.toLowerCase();
  return Object.entries(WARNINGS).find(([, keys]) => keys.some(isKey))?.[0];
}
