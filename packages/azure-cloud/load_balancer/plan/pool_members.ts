/** The stages for pools that machines refer to (`nodeIPConfiguration`). Membership is written on the machines. */
import type { Resource } from "../../arm/resource.ts";
import { parseResourceId, sameName } from "../../arm/resource_id.ts";
import type { Goal } from "../goal/goal.ts";
import { isStandard, poolsListAddresses } from "../settings.ts";
import { childReference, hasFailed } from "./edits.ts";
import { canJoin, standingOf } from "./eligibility.ts";
import { emptiedLoadBalancers } from "./load_balancers.ts";
import { baseName, isInternal } from "./names.ts";
import { joiningConfiguration, poolIdsOf, withPools } from "./pool_references.ts";
import { managedPools, type Pool, takesVmSet } from "./pools.ts";
import { type Member, type Outcome, type PlanContext, put, type Stage, warn } from "./stage.ts";

export const updateMachines: Stage = (goals, context) =>
  updateMembers(context.members.filter(({ kind }) => kind !== "scaleSet"), goals, context);

/** A model's pools are inherited by the instances that the scale set creates from then on. */
export const updateScaleSetModels: Stage = (goals, context) =>
  updateMembers(context.members.filter(({ kind }) => kind === "scaleSet"), goals, context);

function* updateMembers(members: Member[], goals: readonly Goal[], context: PlanContext): Iterable<Outcome> {
  if (members.length === 0) return;
  const pools = managedPools(goals, context);
  const doomed = doomedPools(goals, context);
  const skipped = new Map<Pool, string[]>();
  for (const member of members) {
    const resource = context.world.get(member.kind, member.id);
    if (!resource || isBusy(member, resource)) continue;
    const current = poolIdsOf(member.kind, resource);
    const isIn = (pool: { id: string }) => current.some((id) => sameName(id, pool.id));
    // Azure itself takes plain interfaces out of a load balancer that is deleted.
    const leave = [
      ...pools.filter((pool) => isIn(pool) && mustLeave(member, pool, context)),
      ...doomed.filter((pool) => isIn(pool) && member.kind !== "networkInterface"),
    ];
    const staying = current.filter((id) => !leave.some((pool) => sameName(pool.id, id)));
    const join: Pool[] = [];
    for (const pool of pools.filter((pool) => !isIn(pool) && shouldJoin(member, pool, context))) {
      const isFree = ![...staying, ...join.map(({ id }) => id)].some((id) => rulesOut(id, pool, context));
      if (isFree && joiningConfiguration(member.kind, resource, pool.family)) join.push(pool);
      else if (member.kind !== "scaleSet") skipped.set(pool, [...skipped.get(pool) ?? [], ...member.nodeNames]);
    }
    if (leave.length + join.length === 0) continue;
    const concerned = new Set([...leave, ...join].flatMap((pool) => pool.goals));
    yield put(member.kind, withPools(member.kind, resource, leave, join), ...concerned);
  }
  for (const [{ loadBalancer, family, goals }, names] of skipped) {
    const which = names.slice(0, 3).join(", ") + (names.length > 3 ? ` and ${names.length - 3} more` : "");
    const why = `they are behind another load balancer, or have no ${family} configuration`;
    yield warn("NodesNotInPool", `Nodes ${which} cannot join ${loadBalancer.name}: ${why}`, ...goals);
  }
}

function shouldJoin(member: Member, pool: Pool, context: PlanContext): boolean {
  return !poolsListAddresses(context.settings) && canJoin(member, context.settings) && takesVmSet(pool, member.vmSet) &&
    standingsOf(member, context).includes("in");
}

/** A machine that the cluster does not know stays: it may be a new node that needs the pool to reach the cluster. */
function mustLeave(member: Member, pool: Pool, context: PlanContext): boolean {
  if (poolsListAddresses(context.settings)) return true;
  const standings = standingsOf(member, context);
  if (pool.evicts && !takesVmSet(pool, member.vmSet) && standings.includes("in")) return true;
  return member.kind !== "scaleSet" && standings.includes("out");
}

function standingsOf({ nodeNames }: Member, { nodes, departed, settings }: PlanContext) {
  return nodeNames.map((name) => {
    const node = nodes.get(name);
    return node ? standingOf(node, settings) : departed.has(name) ? "out" : "asIs";
  });
}

/** A machine can be behind one public and one internal load balancer. On standard, these must be twins. */
function rulesOut(otherPoolId: string, { loadBalancer }: Pool, { settings }: PlanContext): boolean {
  const name = parseResourceId(otherPoolId)?.parent ?? "";
  if (sameName(baseName(name), baseName(loadBalancer.name!))) return false;
  return isStandard(settings) || isInternal({ name }) === isInternal(loadBalancer);
}

/** Azure refuses to delete a load balancer that a scale set refers to. */
function doomedPools(goals: readonly Goal[], context: PlanContext): { id: string; goals: Goal[] }[] {
  return emptiedLoadBalancers(goals, context).flatMap(({ loadBalancer, leavers }) =>
    (loadBalancer.properties?.backendAddressPools ?? [])
      .map(({ name }) => ({ ...childReference(loadBalancer, "backendAddressPools", name!), goals: leavers }))
  );
}

function isBusy({ kind }: Member, resource: Resource): boolean {
  const state = resource.properties?.provisioningState;
  if (sameName(state, "Deleting")) return true;
  return kind === "networkInterface" ? hasFailed(resource) : kind === "scaleSet" && sameName(state, "Deallocating");
}
