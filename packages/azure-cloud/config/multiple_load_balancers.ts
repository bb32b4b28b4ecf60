import type { Config } from "./config.ts";

/** Whether Services are spread over several load balancers. Only then do EndpointSlices and Namespaces matter. */
export function usesMultipleLoadBalancers(
  config: Pick<Config, "loadBalancerSku" | "multipleStandardLoadBalancerConfigurations">,
): boolean {
  return config.loadBalancerSku !== "basic" && config.multipleStandardLoadBalancerConfigurations.length > 0;
}
