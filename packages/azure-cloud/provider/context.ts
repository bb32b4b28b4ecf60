import { type Clock, ImdsClient, systemClock, TimedCache } from "@kube-ts/azure-imds";
import { apiVersionsFor } from "../arm/api_versions.ts";
import { type ArmClients, createClients } from "../arm/clients.ts";
import type { LoadBalancer, RouteTable, SecurityGroup } from "../arm/network_resources.ts";
import { ResourceCache } from "../arm/resource_cache.ts";
import { parseResourceId } from "../arm/resource_id.ts";
import type { Config } from "../config/config.ts";
import { extendedLocationOf } from "../config/edge_zone.ts";
import { configuredCredential } from "../credentials/configured.ts";
import { TokenSource } from "../credentials/token_source.ts";
import { endpointProblem, withSlash } from "../environment/endpoint.ts";
import type { Environment } from "../environment/environment.ts";
import { resolveEnvironment } from "../environment/resolve.ts";
import type { ClusterView } from "../load_balancer/cluster_view.ts";
import { Machines } from "../machines/machines.ts";
import type { NodeCache } from "../nodes/node_cache.ts";
import { grantedEnv, systemHostname } from "../runtime/host.ts";
import type { Logger } from "../runtime/waiting.ts";
import type { EventRecorder } from "./events.ts";
import type { CloudOptions } from "./options.ts";

const ZONES_TTL_MS = 30 * 60_000;

/** The cached network resources. */
export interface ResourceCaches {
  loadBalancers: ResourceCache<LoadBalancer>;
  securityGroups: ResourceCache<SecurityGroup>;
  routeTables: ResourceCache<RouteTable>;
}

/** What the parts of the provider are built from. Each takes the fields it needs. */
export interface CloudContext {
  config: Config;
  clusterName: string;
  environment: Environment;
  /** Without credentials, every call of a client rejects with `NoCredentials`. */
  hasCredentials: boolean;
  clients: ArmClients;
  /** A write through a client drops the entry that it concerns, here and in `machines`. */
  caches: ResourceCaches;
  machines: Machines;
  nodes: NodeCache;
  /** The cluster's objects, if the caller supplies them. */
  cluster: ClusterView | undefined;
  /** The zones that a zone-redundant resource lists. Azure Stack and edge zones have none. */
  regionZones(signal: AbortSignal): Promise<string[]>;
  imds: ImdsClient;
  /** The name of the node this runs on. */
  hostname(): Promise<string>;
  events: EventRecorder;
  logger: Logger;
  clock: Clock;
  random(): number;
  fetch: typeof fetch;
  /** Fires when the provider is closed or configured anew. */
  closing: AbortSignal;
}

/** Builds the context for one configuration. Its only I/O is to find the environment. */
export async function createContext(
  config: Config,
  options: CloudOptions,
  shared: Pick<CloudContext, "nodes" | "events" | "closing">,
  signal?: AbortSignal,
): Promise<CloudContext> {
  const { clock = systemClock, random = Math.random, logger = { warn() {} }, env = grantedEnv } = options;
  const send: typeof fetch = options.fetch ?? ((input, init) => fetch(input, init));
  const host = { clock, random, logger, fetch: send };
  const environment = options.environment
    ? checked(options.environment)
    : await resolveEnvironment(config, { fetch: send, env }, signal);
  const imds = new ImdsClient({
    ...host,
    fetch: options.fetch,
    endpoint: config.instanceMetadataEndpoint || undefined,
  });
  const credential = options.credential ?? configuredCredential(config, environment, { ...host, imds });
  const clients = createClients({
    ...host,
    config,
    closing: shared.closing,
    endpoint: environment.resourceManagerEndpoint,
    apiVersions: { ...apiVersionsFor(environment), ...options.apiVersions },
    tokens: credential && new TokenSource(credential, environment.tokenAudience, host),
    onRequest: options.onRequest,
    beforeWrite: options.beforeWrite,
    onWrite(written) {
      const id = parseResourceId(written);
      if (!id) return;
      machines.forget(id);
      cacheByType.get(id.type.split("/")[1] ?? "")?.delete({ ...id, name: id.parent });
    },
  });
  const machines = new Machines({ config, clients, nodes: shared.nodes, clock });
  const caches = {
    loadBalancers: new ResourceCache(clients.loadBalancers, config.loadBalancerCacheTTLInSeconds, clock),
    securityGroups: new ResourceCache(clients.securityGroups, config.nsgCacheTTLInSeconds, clock),
    routeTables: new ResourceCache(clients.routeTables, config.routeTableCacheTTLInSeconds, clock),
  };
  const cacheByType = new Map<string, Pick<ResourceCache<unknown>, "delete">>([
    ["loadBalancers", caches.loadBalancers],
    ["networkSecurityGroups", caches.securityGroups],
    ["routeTables", caches.routeTables],
  ]);
  const hasZones = !environment.isAzureStack && !extendedLocationOf(config);
  const listZones = (location: string, signal: AbortSignal) => clients.zones.list(location, { signal });
  const zones = new TimedCache(listZones, { ttlMs: ZONES_TTL_MS, clock });
  return {
    ...host,
    ...shared,
    config,
    clusterName: options.clusterName || "kubernetes",
    environment,
    hasCredentials: credential !== undefined,
    clients,
    caches,
    machines,
    cluster: options.cluster,
    regionZones: async (signal) => hasZones ? [...await zones.get(config.location, { signal })] : [],
    imds,
    hostname: async () => (options.hostname || env("NODE_NAME") || await systemHostname()).toLowerCase(),
  };
}

function checked(environment: Environment): Environment {
  const endpoint = (key: "resourceManagerEndpoint" | "activeDirectoryEndpoint") => {
    const fault = endpointProblem(environment[key]);
    if (fault) throw new TypeError(`Cannot use the environment: its ${key} ${fault}`);
    return { [key]: withSlash(environment[key]) };
  };
  return { ...environment, ...endpoint("resourceManagerEndpoint"), ...endpoint("activeDirectoryEndpoint") };
}
