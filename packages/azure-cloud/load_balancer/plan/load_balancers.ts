/** The stages that put Services on load balancers, take them off, and delete what is left empty. */
import type { LoadBalancer } from "../../arm/network_resources.ts";
import { AzureError } from "../../runtime/error.ts";
import type { EnsureGoal, Goal } from "../goal/goal.ts";
import { isPreConfigured, type Settings } from "../settings.ts";
import { withChild, withChildren } from "./edits.ts";
import { frontendsOf, heldFrontends, planFrontends, rulesOf, withoutSpareFrontends } from "./frontends.ts";
import { isClusterPool, isInternal, owns, poolName } from "./names.ts";
import { chooseLoadBalancer, homeOf } from "./placement.ts";
import { chosenPublicIps } from "./public_ip_choice.ts";
import { withoutSpareProbes } from "./probes.ts";
import { planRules } from "./rules.ts";
import { eachEnsured, type PlanContext, put, remove, type Stage, warn } from "./stage.ts";
import { withConfiguredTags } from "./tags.ts";

export const joinLoadBalancers: Stage = eachEnsured(function* (goal, context) {
  const { settings } = context;
  const loadBalancer = chooseLoadBalancer(goal, context);
  checkPublicIpsAreFree(loadBalancer, goal, context);
  const { frontends, names } = planFrontends(loadBalancer, goal, context);
  const edited = withChildren(loadBalancer, {
    frontendIPConfigurations: frontends,
    backendAddressPools: goal.wants.stacks.reduce(
      (pools, stack) => withChild(pools, poolName(settings, stack.family), {}),
      loadBalancer.properties?.backendAddressPools ?? [],
    ),
    ...planRules(loadBalancer, goal, names, settings),
  });
  yield put("loadBalancer", withConfiguredTags(edited, settings), goal);
});

/** Takes each Service off every load balancer but its home. Azure lets none lose its last frontend. */
export const leaveLoadBalancers: Stage = function* (goals, context) {
  for (const { loadBalancer, leavers, rest, isEmptied } of departures(goals, context)) {
    if (isEmptied) continue;
    const kept = frontendsOf(rest).length > 0 ? frontendsOf(rest) : frontendsOf(loadBalancer).slice(0, 1);
    for (const goal of leavers) {
      for (const { name } of kept.filter((frontend) => owns(goal, frontend))) {
        const why = frontendsOf(rest).length > 0 ? "other rules use it" : "it is the last, and others own the rest";
        yield warn("DeletingFrontendIPConfiguration", `Frontend ${name} stays on ${rest.name}: ${why}`, goal);
      }
    }
    const { loadBalancingRules = [], probes = [] } = rest.properties ?? {};
    const edited = withChildren(loadBalancer, { frontendIPConfigurations: kept, loadBalancingRules, probes });
    yield put("loadBalancer", edited, ...leavers);
  }
};

export const deleteEmptiedLoadBalancers: Stage = function* (goals, context) {
  for (const { loadBalancer, leavers } of emptiedLoadBalancers(goals, context)) {
    yield remove("loadBalancer", loadBalancer, ...leavers);
  }
};

/** The load balancers that this pass will delete, and the Services that leave each. */
export function emptiedLoadBalancers(goals: readonly Goal[], context: PlanContext) {
  return departures(goals, context).filter(({ isEmptied }) => isEmptied);
}

/** Each load balancer that some Services must leave, and what it is without them. */
function departures(goals: readonly Goal[], context: PlanContext) {
  return context.world.all("loadBalancer").flatMap((loadBalancer) => {
    const leavers = goals.filter((goal) => isOn(loadBalancer, goal) && homeOf(goal, context) !== loadBalancer);
    const rest = leavers.reduce(withoutService, loadBalancer);
    return leavers.length > 0 ? [{ loadBalancer, leavers, rest, isEmptied: isDisposable(rest, context.settings) }] : [];
  });
}

function isOn(loadBalancer: LoadBalancer, goal: Goal): boolean {
  return heldFrontends(loadBalancer, goal).length > 0 ||
    (loadBalancer.properties?.probes ?? []).some((probe) => owns(goal, probe));
}

function withoutService(loadBalancer: LoadBalancer, goal: Goal): LoadBalancer {
  const loadBalancingRules = rulesOf(loadBalancer).filter((rule) => !owns(goal, rule));
  return withChildren(loadBalancer, {
    frontendIPConfigurations: withoutSpareFrontends(loadBalancer, goal),
    loadBalancingRules,
    probes: withoutSpareProbes(loadBalancer.properties?.probes ?? [], loadBalancingRules, goal),
  });
}

/** Whether nothing is left but the cluster's own pools. */
function isDisposable(loadBalancer: LoadBalancer, settings: Settings): boolean {
  const { backendAddressPools = [], probes = [] } = loadBalancer.properties ?? {};
  return frontendsOf(loadBalancer).length === 0 && probes.length === 0 &&
    backendAddressPools.every((pool) => isClusterPool(settings, pool)) &&
    !isPreConfigured(settings, isInternal(loadBalancer));
}

function checkPublicIpsAreFree(loadBalancer: LoadBalancer, goal: EnsureGoal, context: PlanContext): void {
  for (const ip of chosenPublicIps(goal, context)) {
    const holder = ip.properties?.ipConfiguration?.id;
    if (holder && !holder.toLowerCase().startsWith(`${loadBalancer.id!.toLowerCase()}/`)) {
      throw new AzureError("InUse", `Public IP ${ip.name} is in use by ${holder}`);
    }
  }
}
