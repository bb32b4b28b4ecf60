/** Which pools a load balancer has for a Service. Other stages decide who is in them. */
import type { BackendAddressPool, LoadBalancer, LoadBalancingRule } from "../../arm/network_resources.ts";
import { AzureError } from "../../errors.ts";
import type { EnsureGoal, Goal } from "../goal/goal.ts";
import type { Settings } from "../settings.ts";
import { named, pointsTo, withChild } from "./edits.ts";
import { rulesOf } from "./frontends.ts";
import { hasLocalPool, isClusterPool, isLocalPool, owns, servicePoolName } from "./names.ts";

/** `pools`, and those that the Service's rules need. */
export function withServicePools(
  loadBalancer: LoadBalancer,
  pools: BackendAddressPool[],
  goal: EnsureGoal,
  settings: Settings,
): BackendAddressPool[] {
  return goal.wants.stacks.reduce((edited, { family }) => {
    const name = servicePoolName(goal, family, settings);
    if (hasLocalPool(goal, settings)) checkNameIsFree(loadBalancer, name, goal, settings);
    return named(edited, name) ? edited : withChild(edited, name, {});
  }, pools);
}

/** The pools of the load balancer, less the Service's own ones that none of `rules` uses. */
export function withoutSparePools(
  loadBalancer: LoadBalancer,
  rules: readonly LoadBalancingRule[],
  goal: Goal,
  settings: Settings,
): BackendAddressPool[] {
  const { backendAddressPools = [], outboundRules = [] } = loadBalancer.properties ?? {};
  const isWanted = (pool: BackendAddressPool) =>
    isClusterPool(settings, pool) || isUsedBy([...rules, ...outboundRules], pool) ||
    (pool.properties?.backendIPConfigurations ?? []).length > 0;
  return backendAddressPools.filter((pool) => !isLocalPool(goal, pool) || isWanted(pool));
}

/** Services `a-b/c` and `a/b-c` would have the same pool, and each would fill it with its own nodes. */
function checkNameIsFree(loadBalancer: LoadBalancer, name: string, goal: Goal, settings: Settings): void {
  const others = rulesOf(loadBalancer).filter((rule) => !owns(goal, rule));
  if (!isClusterPool(settings, { name }) && !isUsedBy(others, { name })) return;
  throw new AzureError("Conflict", `The Service needs pool ${name} on ${loadBalancer.name}, and others use that name`);
}

function isUsedBy(rules: readonly LoadBalancingRule[], pool: BackendAddressPool): boolean {
  return rules.some(({ properties }) => pointsTo(properties?.backendAddressPool, pool));
}
