/** The whole of reconciliation, with no I/O: the stages in their order, and the changes that they come to. */
import type { LoadBalancer } from "../arm/network_resources.ts";
import type { Resource } from "../arm/resource.ts";
import type { AzureError } from "../runtime/error.ts";
import type { Notice } from "./goal/annotations.ts";
import type { Goal } from "./goal/goal.ts";
import { freeDnsLabels } from "./plan/dns_labels.ts";
import { withChildren, withProperties } from "./plan/edits.ts";
import { frontendsOf } from "./plan/frontends.ts";
import {
  deleteEmptiedLoadBalancers,
  joinLoadBalancers,
  leaveBeforeMoving,
  leaveLoadBalancers,
} from "./plan/load_balancers.ts";
import { clearPoolAddresses, fillNextPools, listPoolAddresses } from "./plan/pool_addresses.ts";
import { removeExcludedMachines, updateMachines, updateScaleSetModels } from "./plan/pool_members.ts";
import { warnOfEmptyPools, warnOfUnplacedNodes } from "./plan/pool_warnings.ts";
import { warnOfInTreePaths } from "./plan/probes.ts";
import { needsStandIn } from "./plan/public_ip_choice.ts";
import { claimPublicIps, releasePublicIps } from "./plan/public_ips.ts";
import { matters, type PlanContext, type Stage } from "./plan/stage.ts";
import type { Entry, World } from "./plan/world.ts";
import { afterDeletingPrivateLinks, disableSubnetPolicies, ensurePrivateLinks } from "./private_link/stages.ts";
import { forGuardedServices, withoutUnguardedRules } from "./security_group/guard.ts";
import { prepareSecurityGroup, releaseDeniedAddresses, updateSecurityGroup } from "./security_group/stages.ts";

/**
 * A resource is made before anything refers to it, and deleted after nothing does. Each stage works from what Azure
 * has, never from what an earlier pass did, so a pass that stops anywhere is finished by the next.
 */
const STAGES: readonly Stage[] = [
  prepareSecurityGroup,
  freeDnsLabels,
  claimPublicIps,
  ...afterDeletingPrivateLinks(leaveBeforeMoving),
  fillNextPools,
  ...afterDeletingPrivateLinks(withoutUnguardedRules(joinLoadBalancers)),
  updateSecurityGroup,
  forGuardedServices(joinLoadBalancers),
  ...afterDeletingPrivateLinks(leaveLoadBalancers),
  clearPoolAddresses,
  updateScaleSetModels,
  updateMachines,
  removeExcludedMachines,
  listPoolAddresses,
  ...afterDeletingPrivateLinks(deleteEmptiedLoadBalancers),
  releaseDeniedAddresses,
  releasePublicIps,
  disableSubnetPolicies,
  ensurePrivateLinks,
  warnOfEmptyPools,
  warnOfUnplacedNodes,
  warnOfInTreePaths,
];

/** One write, for the sake of `goals`. */
export type Write = Entry & { before: Resource | undefined; goals: Goal[] };

export interface Plan {
  writes: Write[];
  notices: (Notice & { goal: Goal })[];
  failures: Map<Goal, AzureError>;
}

export function stagesFor(goals: readonly Goal[], context: PlanContext): readonly Stage[] {
  return goals.some((goal) => needsStandIn(goal, context)) ? [...STAGES, ...STAGES] : STAGES;
}

/** Runs one stage. However many Services edit a resource, it is written once. */
export function planStage(stage: Stage, goals: readonly Goal[], context: PlanContext): Plan {
  const plan: Plan = { writes: [], notices: [], failures: new Map() };
  const writes = new Map<string, Write>();
  for (const outcome of stage(goals, context)) {
    if ("error" in outcome) outcome.goals.forEach((goal) => plan.failures.set(goal, outcome.error));
    else if ("notice" in outcome) plan.notices.push(...outcome.goals.map((goal) => ({ ...outcome.notice, goal })));
    else if (matters(outcome, context.world)) {
      const { kind, id } = outcome.edit;
      const earlier = writes.get(id.toLowerCase())?.goals ?? [];
      const before = context.world.get(kind, id);
      writes.set(id.toLowerCase(), { ...outcome.edit, before, goals: [...new Set([...earlier, ...outcome.goals])] });
    }
  }
  return { ...plan, writes: [...writes.values()] };
}

/** Runs every stage on the assumption that each write succeeds. A Service that fails in any stage gets no write. */
export function planAll(goals: readonly Goal[], start: PlanContext): Plan {
  const whole: Plan = { writes: [], notices: [], failures: new Map() };
  let context = start;
  for (const stage of stagesFor(goals, start)) {
    const { writes, notices, failures } = planStage(stage, goals, context);
    if (failures.size > 0) {
      const rest = planAll(goals.filter((goal) => !failures.has(goal)), start);
      return { ...rest, failures: new Map([...failures, ...rest.failures]) };
    }
    whole.writes.push(...writes);
    whole.notices.push(...notices);
    context = { ...context, world: context.world.with(writes.flatMap((write) => predictResult(write, context.world))) };
  }
  return whole;
}

/** What Azure will make of a write. Every frontend gets an address; one not yet known is described instead. */
function predictResult(write: Entry, world: World): Entry[] {
  const after = write.after && withProperties(write.after, { provisioningState: "Succeeded" });
  if (!after || write.kind !== "loadBalancer") return [{ ...write, after }];
  const publicIps = frontendsOf(after).flatMap(({ properties }): Entry[] => {
    const ip = world.get("publicIp", properties?.publicIPAddress?.id);
    if (!ip || ip.properties?.ipAddress) return [];
    return [{ kind: "publicIp", id: ip.id!, after: withProperties(ip, { ipAddress: `(address of ${ip.name})` }) }];
  });
  const frontendIPConfigurations = frontendsOf(after).map((frontend) =>
    frontend.properties?.subnet && !frontend.properties.privateIPAddress
      ? withProperties(frontend, { privateIPAddress: `(address of ${frontend.name})` })
      : frontend
  );
  return [{ ...write, after: withChildren<LoadBalancer>(after, { frontendIPConfigurations }) }, ...publicIps];
}
