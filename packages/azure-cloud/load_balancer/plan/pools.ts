/** The pools whose membership a pass looks after. */
import type { LoadBalancer } from "../../arm/network_resources.ts";
import { sameName } from "../../arm/resource_id.ts";
import type { Family } from "../../runtime/addresses.ts";
import { type Goal, isEnsure } from "../goal/goal.ts";
import { balancesPerVmSet, isPreConfigured, isStandard, type Settings } from "../settings.ts";
import { childReference } from "./edits.ts";
import { emptiedLoadBalancers } from "./load_balancers.ts";
import { isInternal, isPrimary, poolName, vmSetOf } from "./names.ts";
import { homeOf } from "./placement.ts";
import type { PlanContext } from "./stage.ts";

export interface Pool {
  id: string;
  family: Family;
  loadBalancer: LoadBalancer;
  /** The only VM set that may join; empty if all may. */
  vmSet: string;
  /** Whether nodes of other VM sets are taken out, so that they can join load balancers of their own. */
  evicts: boolean;
  /** The Services that fail if the pool cannot be brought up to date. */
  goals: Goal[];
}

export function managedPools(goals: readonly Goal[], context: PlanContext): Pool[] {
  const { settings, world, observed } = context;
  const ensured = goals.filter(isEnsure).map((goal) => ({ goal, home: homeOf(goal, context) }));
  const doomed = emptiedLoadBalancers(goals, context).map(({ loadBalancer }) => loadBalancer);
  return world.all("loadBalancer").filter((loadBalancer) => !doomed.includes(loadBalancer)).flatMap((loadBalancer) =>
    (["IPv4", "IPv6"] as const).flatMap((family): Pool[] => {
      const { id } = childReference(loadBalancer, "backendAddressPools", poolName(settings, family));
      const vmSet = balancesPerVmSet(settings) ? vmSetOf(settings, loadBalancer) : "";
      const evicts = vmSet !== "" && isStandard(settings) && isPrimary(settings, loadBalancer);
      const served = ensured.filter(({ goal, home }) =>
        evicts || (home === loadBalancer && goal.wants.stacks.some((stack) => stack.family === family))
      );
      // Whoever manages a pre-configured pool cannot know of one that this pass has only just created.
      const isOthers = isPreConfigured(settings, isInternal(loadBalancer)) && observed.get("backendPool", id);
      if (served.length === 0 || isOthers || !world.get("backendPool", id)) return [];
      return [{ id, family, loadBalancer, vmSet, evicts, goals: served.map(({ goal }) => goal) }];
    })
  );
}

export function takesVmSet(pool: Pool, vmSet: string | undefined): boolean {
  return pool.vmSet === "" || sameName(pool.vmSet, vmSet);
}

/** The IP configurations that Azure reports as being in the cluster's pools on a load balancer. */
export function reportedMembers(loadBalancer: LoadBalancer, settings: Settings): string[] {
  const names = [poolName(settings, "IPv4"), poolName(settings, "IPv6")];
  return (loadBalancer.properties?.backendAddressPools ?? [])
    .filter((pool) => names.some((name) => sameName(name, pool.name)))
    .flatMap((pool) => pool.properties?.backendIPConfigurations ?? []).flatMap(({ id }) => id ?? []);
}
