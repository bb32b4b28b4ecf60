import type { Config, ConfigInput, RateLimitConfig, RateLimitKey } from "./config.ts";
import { CLIENT_KEYS, KEYS, RATE_LIMIT_KEYS } from "./keys.ts";

/** Applies every default, once, to settings that have been read and merged. */
export function applyDefaults(settings: ConfigInput): Config {
  const entries = Object.entries(KEYS).map(([key, spec]) => [key, settings[key as keyof Config] ?? spec.default]);
  const config = Object.fromEntries(entries) as Config;
  config.tagsMap = { ...config.tagsMap };
  config.multipleStandardLoadBalancerConfigurations ??= [];
  // Azure's APIs disagree about the case of resource groups, and the portal writes `East US` for `eastus`.
  config.resourceGroup = config.resourceGroup.toLowerCase();
  config.location = normalizeLocation(config.location);
  config.vnetResourceGroup ||= config.resourceGroup;
  config.securityGroupResourceGroup ||= config.resourceGroup;
  config.routeTableResourceGroup ||= config.resourceGroup;
  config.loadBalancerResourceGroup ||= config.resourceGroup;
  config.privateLinkServiceResourceGroup ||= config.resourceGroup;
  if (!config.cloudProviderBackoff) {
    config.cloudProviderBackoffRetries = 1;
  }
  config.cloudProviderRateLimitQPSWrite ||= config.cloudProviderRateLimitQPS;
  config.cloudProviderRateLimitBucketWrite ||= config.cloudProviderRateLimitBucket;
  for (const key of Object.keys(CLIENT_KEYS) as RateLimitKey[]) {
    config[key] = clientLimit(settings[key], config);
  }
  return config;
}

/** A region's name as ARM and zone labels spell it. */
export function normalizeLocation(location: string = ""): string {
  return location.toLowerCase().replace(/\s/g, "");
}

function clientLimit(own: Partial<RateLimitConfig> | undefined, shared: RateLimitConfig): RateLimitConfig {
  const keys = Object.keys(RATE_LIMIT_KEYS) as (keyof RateLimitConfig)[];
  const limit = Object.fromEntries(keys.map((key) => [key, own?.[key] ?? shared[key]])) as unknown as RateLimitConfig;
  // As in the Go provider, a client with its own object does not inherit the top-level `cloudProviderRateLimit: true`.
  if (own) {
    limit.cloudProviderRateLimit = own.cloudProviderRateLimit ?? false;
  }
  return limit;
}
