/** Reads all that the planner needs, and plans. */
import { AzureError } from "../../errors.ts";
import type { Node } from "../../nodes/node.ts";
import type { ClusterView } from "../../services/cluster_view.ts";
import { type EnsureGoal, type Goal, isEnsure } from "../goal/goal.ts";
import { emptiedLoadBalancers } from "../plan/load_balancers.ts";
import { movesFrom, wantedAddress } from "../plan/placement.ts";
import { reportedMembers } from "../plan/pool_references.ts";
import { needsStandIn } from "../plan/public_ip_choice.ts";
import type { PlanContext } from "../plan/stage.ts";
import type { World } from "../plan/world.ts";
import { type Plan, planAll } from "../planner.ts";
import { balancesPerVmSet, hasConfigurations, isStandard, poolsListAddresses } from "../settings.ts";
import { type Session, withRateLimitWait } from "./calls.ts";
import type { MachineObserver, ObservedMember } from "./observe_machines.ts";

const MEMBER_KINDS = ["networkInterface", "scaleSetVm", "scaleSet"] as const;

/** The cluster, as a pass knows it. */
export interface Cluster {
  nodes: readonly Node[];
  /** Asked only about machines that are not among `nodes`. */
  isExcluded(nodeName: string): boolean;
  machines: MachineObserver;
  view: ClusterView | undefined;
}

function contextOf({ settings }: Session, world: World, { nodes, view }: Cluster): PlanContext {
  return {
    settings,
    cluster: view &&
      { services: view.services?.(), endpointSlices: view.endpointSlices(), namespaces: view.namespaces() },
    zones: [],
    nodes: new Map(nodes.map((node) => [node.metadata?.name?.toLowerCase() ?? "", node])),
    departed: new Set(),
    members: [],
    observed: world,
    world,
  };
}

/** Adds the zones and the machines to what is known of the network, reading each only if that can make a difference. */
export async function observeAndPlan(
  session: Session,
  cluster: Cluster,
  goals: readonly Goal[],
  network: World,
): Promise<{ context: PlanContext; plan: Plan }> {
  const bare = contextOf(session, network, cluster);
  const needZones = goals.filter((goal) => isStandard(bare.settings) && isEnsure(goal) && needsNewAddress(goal, bare));
  try {
    if (needZones.length > 0) {
      bare.zones = await withRateLimitWait(session, ({ signal }) => session.regionZones(signal));
    }
  } catch (error) {
    if (!(error instanceof AzureError)) throw error;
    const others = await observeAndPlan(session, cluster, goals.filter((goal) => !needZones.includes(goal)), network);
    for (const goal of needZones) others.plan.failures.set(goal, error);
    return others;
  }
  const planWith = (members: ObservedMember[]) => {
    const context = withMembers(bare, members, cluster);
    return { context, plan: planAll(goals, context) };
  };
  if (!needsMachines(goals, bare)) return planWith([]);
  const recalled = cluster.machines.recall(session, bare);
  if (recalled) {
    // Cached machines can show that none needs a write. A write must be planned from a fresh read.
    const planned = planWith(recalled);
    const writesMachines = planned.plan.writes.some(({ kind }) => MEMBER_KINDS.some((member) => member === kind));
    if (!writesMachines) return planned;
  }
  return planWith(await cluster.machines.read(session, bare));
}

function needsNewAddress(goal: EnsureGoal, context: PlanContext): boolean {
  try {
    const lacksOne = goal.wants.stacks.some((stack) => !wantedAddress(goal, stack, context));
    return lacksOne || needsStandIn(goal, context) || movesFrom(goal, context) !== undefined;
  } catch (error) {
    // Planning refuses this Service for the same reason, and fails it alone.
    if (error instanceof AzureError) return false;
    throw error;
  }
}

function needsMachines(goals: readonly Goal[], context: PlanContext): boolean {
  const { settings, world } = context;
  if (!goals.some(isEnsure)) return emptiedLoadBalancers(goals, context).length > 0;
  return !poolsListAddresses(settings) || balancesPerVmSet(settings) || hasConfigurations(settings) ||
    world.all("loadBalancer").some((loadBalancer) => reportedMembers(loadBalancer, settings).length > 0);
}

function withMembers(context: PlanContext, members: ObservedMember[], cluster: Cluster): PlanContext {
  let { world } = context;
  for (const kind of MEMBER_KINDS) {
    const ofKind = members.filter((member) => member.kind === kind);
    world = world.withAll(kind, ofKind.map(({ resource }) => resource));
  }
  const unknown = members.flatMap(({ nodeNames }) => nodeNames).filter((name) => !context.nodes.has(name));
  return { ...context, members, departed: new Set(unknown.filter(cluster.isExcluded)), observed: world, world };
}
