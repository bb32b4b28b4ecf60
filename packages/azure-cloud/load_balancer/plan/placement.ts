/** Which load balancer a Service belongs on. */
import type { LoadBalancer } from "../../arm/network_resources.ts";
import { sameName, TYPES } from "../../arm/resource_id.ts";
import { AzureError } from "../../runtime/error.ts";
import { quote } from "../goal/annotations.ts";
import { type EnsureGoal, type Goal, isEnsure } from "../goal/goal.ts";
import type { Stack } from "../goal/stacks.ts";
import { balancesPerVmSet, networkId, primaryVmSet, type Settings, skuName } from "../settings.ts";
import { canJoin, isControlPlane } from "./eligibility.ts";
import { addressOf, findFrontend, heldFrontends, rulesOf, servingFrontends } from "./frontends.ts";
import { isClusterPool, isInternal, isPrimary, loadBalancerName } from "./names.ts";
import type { PlanContext } from "./stage.ts";

/** The load balancer of the right kind that has the Service's frontend, or its address. So a Service never moves. */
export function homeOf(goal: Goal, context: PlanContext): LoadBalancer | undefined {
  if (!isEnsure(goal)) return undefined;
  const { settings, world } = context;
  const candidates = world.all("loadBalancer").filter((candidate) => isInternal(candidate) === goal.wants.internal);
  const isOurs = (candidate: LoadBalancer) =>
    isPrimary(settings, candidate) ||
    candidate.properties?.backendAddressPools?.some((pool) => isClusterPool(settings, pool));
  return candidates.find((candidate) => servingFrontends(candidate, goal).length > 0) ??
    candidates.find((candidate) =>
      isOurs(candidate) && goal.wants.stacks.some((stack) => findFrontend(candidate, goal, stack, context))
    ) ??
    candidates.find((candidate) => heldFrontends(candidate, goal).length > 0);
}

/** The address that the Service wants for one IP family, if its load balancer has it by now. */
export function wantedAddress(goal: EnsureGoal, stack: Stack, context: PlanContext): string | undefined {
  const home = homeOf(goal, context);
  const frontend = home && findFrontend(home, goal, stack, context);
  return frontend && addressOf(frontend, context.world);
}

/** The Service's home; failing that, the candidate that does not exist yet, or else the one with the fewest rules. */
export function chooseLoadBalancer(goal: EnsureGoal, context: PlanContext): LoadBalancer {
  const { settings, world } = context;
  const home = homeOf(goal, context);
  if (home) return home;
  const existing: LoadBalancer[] = [];
  for (const vmSet of candidateVmSets(goal, context)) {
    const fresh = newLoadBalancer(settings, loadBalancerName(settings, vmSet, goal.wants.internal));
    const found = world.get("loadBalancer", fresh.id);
    if (!found) return fresh;
    existing.push(found);
  }
  const emptiest = existing.reduce((best, next) => rulesOf(next).length < rulesOf(best).length ? next : best);
  if (!balancesPerVmSet(settings) || rulesOf(emptiest).length < settings.maximumLoadBalancerRuleCount) return emptiest;
  throw new AzureError(
    "LimitExceeded",
    `Every load balancer that the Service may use (${existing.map(({ name }) => name).join(", ")}) has reached ` +
      `maximumLoadBalancerRuleCount, which is ${settings.maximumLoadBalancerRuleCount}`,
  );
}

function candidateVmSets({ wants }: EnsureGoal, { settings, members, nodes }: PlanContext): string[] {
  if (wants.vmSets !== "any" && wants.vmSets.length === 0) return [primaryVmSet(settings)];
  const isWorker = (name: string) => nodes.has(name) && !isControlPlane(nodes.get(name)!);
  const known = new Set(
    members.filter((member) => member.vmSet && canJoin(member, settings) && member.nodeNames.some(isWorker))
      .map((member) => member.vmSet.toLowerCase()),
  );
  const wanted = wants.vmSets === "any" ? [...known] : wants.vmSets;
  const unknown = wanted.find((name) => ![...known].some((vmSet) => sameName(vmSet, name)));
  if (unknown === undefined && wanted.length > 0) return wanted.map((name) => name.toLowerCase()).sort();
  const which = unknown === undefined ? "" : ` named ${quote(unknown)}`;
  throw new AzureError("Invalid", `No worker node is in an availability set or scale set${which}`);
}

function newLoadBalancer(settings: Settings, name: string): LoadBalancer {
  const id = networkId(settings, settings.loadBalancerResourceGroup, TYPES.loadBalancer, name);
  return { id, name, location: settings.location, sku: { name: skuName(settings) }, properties: {} };
}
