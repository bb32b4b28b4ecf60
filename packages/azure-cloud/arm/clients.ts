/** Wires each client to its tenant, subscription, API version and rate limit. */
import type { Config, RateLimitKey } from "../config/config.ts";
import { usesNetworkTenant } from "../config/credential_kind.ts";
import type { TokenSource } from "../credentials/token_source.ts";
import type { ApiVersions } from "./api_versions.ts";
import { Channel, type ChannelOptions } from "./channel.ts";
import type { ArmClients } from "./client_types.ts";
import { Gate } from "./gate.ts";
import { PROVIDERS_API_VERSION, RegionZones } from "./region_zones.ts";
import { BasicClient } from "./resource_client.ts";
import { TYPES } from "./resource_id.ts";
import {
  Addresses,
  retriesForInstances,
  ScaleSets,
  ScaleSetVms,
  StorageAccounts,
  VirtualMachines,
} from "./special_clients.ts";
import type { Authorizer, Transport } from "./transport.ts";

export type { ArmClients };

/** What the clients are made from. */
export interface ClientParts
  extends
    Pick<Transport, "endpoint" | "fetch" | "clock" | "random" | "beforeWrite">,
    Pick<ChannelOptions, "closing" | "logger" | "onRequest" | "onWrite"> {
  config: Config;
  apiVersions: ApiVersions;
  tokens: TokenSource | undefined;
}

/**
 * Whose resources a client handles. `machine` ones are the cluster's but refer to network resources, so in
 * cross-tenant mode their requests carry the network tenant's token as an auxiliary one.
 */
type Owner = "cluster" | "network" | "machine";

/** Makes the clients. */
export function createClients(parts: ClientParts): ArmClients {
  const { config, clock, apiVersions } = parts;
  const gates = (key?: RateLimitKey) => {
    const limit = key && config[key].cloudProviderRateLimit ? config[key] : undefined;
    const rate = (perSecond = 0, burst = 0) => new Gate(limit && { perSecond, burst }, clock);
    return {
      reads: rate(limit?.cloudProviderRateLimitQPS, limit?.cloudProviderRateLimitBucket),
      writes: rate(limit?.cloudProviderRateLimitQPSWrite, limit?.cloudProviderRateLimitBucketWrite),
    };
  };
  const channel = (
    name: string,
    owner: Owner,
    family: keyof ApiVersions | "providers",
    limits: Pick<ChannelOptions, "reads" | "writes" | "retries">,
  ) =>
    new Channel({
      ...parts,
      ...limits,
      name,
      subscriptionId: owner === "network" ? networkSubscription(config) : config.subscriptionId,
      apiVersion: family === "providers" ? PROVIDERS_API_VERSION : apiVersions[family],
      transport: transportFor(owner, parts),
    });
  const network = (name: string, key: RateLimitKey) => channel(name, "network", "network", gates(key));
  const interfaceGates = gates("interfaceRateLimit");
  const publicIpGates = gates("publicIPAddressRateLimit");
  const loadBalancerGates = gates("loadBalancerRateLimit");
  const privateLinkGates = gates("privateLinkServiceRateLimit");
  const vmSizes = channel("vm_sizes", "cluster", "compute", gates("virtualMachineSizesRateLimit"));
  const instanceView = { $expand: "instanceView" };
  return {
    routes: new BasicClient(network("routes", "routeRateLimit"), { type: TYPES.route }),
    subnets: new BasicClient(network("subnets", "subnetsRateLimit"), { type: TYPES.subnet }),
    routeTables: new BasicClient(network("route_tables", "routeTableRateLimit"), { type: TYPES.routeTable }),
    securityGroups: new BasicClient(network("security_groups", "securityGroupRateLimit"), {
      type: TYPES.securityGroup,
    }),
    loadBalancers: new BasicClient(
      channel("load_balancers", "network", "network", loadBalancerGates),
      { type: TYPES.loadBalancer, missingListIsEmpty: true },
    ),
    backendPools: new BasicClient(
      channel("backend_pools", "network", "network", loadBalancerGates),
      { type: TYPES.backendPool },
    ),
    privateLinkServices: new BasicClient(
      channel("private_link_services", "network", "network", privateLinkGates),
      { type: TYPES.privateLinkService },
    ),
    privateEndpointConnections: new BasicClient(
      channel("private_endpoint_connections", "network", "network", privateLinkGates),
      { type: TYPES.privateEndpointConnection },
    ),
    publicIps: new Addresses(
      channel("public_ip_addresses", "network", "network", publicIpGates),
      { type: TYPES.publicIp, missingListIsEmpty: true },
      {
        type: TYPES.scaleSetPublicIp,
        channel: channel("vmss_public_ip_addresses", "cluster", "scaleSetNetwork", publicIpGates),
      },
    ),
    interfaces: new Addresses(
      channel("interfaces", "machine", "network", interfaceGates),
      { type: TYPES.networkInterface },
      {
        type: TYPES.scaleSetInterface,
        channel: channel("vmss_interfaces", "machine", "scaleSetNetwork", interfaceGates),
      },
    ),
    virtualMachines: new VirtualMachines(
      channel("vm", "machine", "compute", gates("virtualMachineRateLimit")),
      { type: TYPES.virtualMachine, getQuery: instanceView },
    ),
    availabilitySets: new BasicClient(channel("availability_sets", "cluster", "compute", gates()), {
      type: TYPES.availabilitySet,
    }),
    scaleSets: new ScaleSets(
      channel("vmss", "machine", "compute", gates("virtualMachineScaleSetRateLimit")),
      { type: TYPES.scaleSet },
    ),
    scaleSetVms: new ScaleSetVms(
      channel("vmss_vm", "machine", "compute", {
        ...gates("virtualMachineScaleSetRateLimit"),
        retries: retriesForInstances,
      }),
      { type: TYPES.scaleSetVm, getQuery: instanceView, listQuery: instanceView },
    ),
    disks: new BasicClient(channel("disks", "cluster", "disks", gates("diskRateLimit")), { type: TYPES.disk }),
    snapshots: new BasicClient(channel("snapshots", "cluster", "disks", gates("snapshotRateLimit")), {
      type: TYPES.snapshot,
    }),
    storageAccounts: new StorageAccounts(
      channel("storage_accounts", "cluster", "storageAccounts", gates("storageAccountRateLimit")),
      { type: TYPES.storageAccount },
    ),
    fileShares: new BasicClient(
      channel("file_shares", "cluster", "fileShares", gates()),
      { type: TYPES.fileShare, getQuery: { $expand: "stats" } },
    ),
    zones: new RegionZones(channel("zones", "cluster", "providers", gates())),
    vmSizes: {
      list: (location, { signal, timeoutMs } = {}) => {
        const provider = ["subscriptions", config.subscriptionId, "providers", "Microsoft.Compute"];
        return vmSizes.list({
          verb: "list",
          segments: [...provider, "locations", location, "vmSizes"],
          signal,
          timeoutMs,
        });
      },
    },
  };
}

function networkSubscription(config: Config): string {
  return config.networkResourceSubscriptionID || config.subscriptionId;
}

function transportFor(owner: Owner, parts: ClientParts): Transport {
  const { config, tokens, endpoint, fetch, clock, random, beforeWrite } = parts;
  return {
    beforeWrite,
    endpoint,
    fetch,
    clock,
    random,
    authorizer: tokens && authorizerFor(owner, config, tokens),
    userAgent: `kube-ts-azure-cloud ${config.userAgent}`.trim(),
    backoff: {
      attempts: config.cloudProviderBackoffRetries,
      firstDelayMs: config.cloudProviderBackoffDuration * 1000,
      exponent: config.cloudProviderBackoffExponent,
      jitter: config.cloudProviderBackoffJitter,
    },
  };
}

function authorizerFor(owner: Owner, config: Config, tokens: TokenSource): Authorizer {
  const networkTenant = usesNetworkTenant(config) ? config.networkResourceTenantID : "";
  return {
    async headers(signal) {
      const tenant = owner === "network" ? networkTenant : "";
      const headers: Record<string, string> = { authorization: await tokens.bearer(tenant, signal) };
      if (owner === "machine" && networkTenant !== "") {
        headers["x-ms-authorization-auxiliary"] = await tokens.bearer(networkTenant, signal);
      }
      return headers;
    },
    refused: () => tokens.clear(),
  };
}
