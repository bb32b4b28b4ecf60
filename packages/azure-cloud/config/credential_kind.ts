import type { AuthConfig } from "./config.ts";

/** The ways in which a configuration can prove its identity. */
export type CredentialKind = "workloadIdentity" | "managedIdentity" | "clientSecret" | "certificate" | "none";

/** The first kind that the configuration sets up. */
export function credentialKind(config: AuthConfig): CredentialKind {
  if (config.useFederatedWorkloadIdentityExtension) {
    return "workloadIdentity";
  }
  if (config.useManagedIdentityExtension) {
    return "managedIdentity";
  }
  if (config.aadClientSecret) {
    return "clientSecret";
  }
  return config.aadClientCertPath ? "certificate" : "none";
}

/** Whether network resources live in another tenant. A subscription has one tenant, so both must differ. */
export function usesNetworkTenant(config: AuthConfig): boolean {
  const differs = (network: string, main: string) => network !== "" && network.toLowerCase() !== main.toLowerCase();
  return differs(config.networkResourceTenantID, config.tenantId) &&
    differs(config.networkResourceSubscriptionID, config.subscriptionId);
}
