/** Reads all that the planner needs, and plans. */
import type { Node } from "../../nodes/node.ts";
import { type Goal, isEnsure } from "../goal/goal.ts";
import { emptiedLoadBalancers } from "../plan/load_balancers.ts";
import { type Plan, planAll } from "../planner.ts";
import { reportedMembers } from "../plan/pools.ts";
import type { PlanContext } from "../plan/stage.ts";
import type { World } from "../plan/world.ts";
import { balancesPerVmSet, poolsListAddresses } from "../settings.ts";
import type { Session } from "./calls.ts";
import type { MachineObserver, ObservedMember } from "./observe_machines.ts";

const MEMBER_KINDS = ["networkInterface", "scaleSetVm", "scaleSet"] as const;

/** The cluster, as a pass knows it. */
export interface Cluster {
  nodes: readonly Node[];
  /** Asked only about machines that are not among `nodes`. */
  isExcluded(nodeName: string): boolean;
  machines: MachineObserver;
}

function contextOf({ settings }: Session, world: World, nodes: readonly Node[] = []): PlanContext {
  const byName = new Map(nodes.map((node) => [node.metadata?.name?.toLowerCase() ?? "", node]));
  return {
    settings,
    cluster: undefined,
    zones: [],
    nodes: byName,
    departed: new Set(),
    members: [],
    observed: world,
    world,
  };
}

/** Adds the machines to what is known of the network, reading them only if that can make a difference. */
export async function observeAndPlan(
  session: Session,
  cluster: Cluster,
  goals: readonly Goal[],
  network: World,
): Promise<{ context: PlanContext; plan: Plan }> {
  const bare = contextOf(session, network, cluster.nodes);
  const planWith = (members: ObservedMember[]) => {
    const context = withMembers(bare, members, cluster);
    return { context, plan: planAll(goals, context) };
  };
  if (!needsMachines(goals, bare)) return planWith([]);
  const recalled = cluster.machines.recall(session, bare);
  const first = recalled && planWith(recalled);
  const isDoubtful = first?.plan.writes.some(({ kind }) => MEMBER_KINDS.some((member) => member === kind));
  return first && !isDoubtful ? first : planWith(await cluster.machines.read(session, bare));
}

function needsMachines(goals: readonly Goal[], context: PlanContext): boolean {
  const { settings, world } = context;
  if (!goals.some(isEnsure)) return emptiedLoadBalancers(goals, context).length > 0;
  return !poolsListAddresses(settings) || balancesPerVmSet(settings) ||
    world.all("loadBalancer").some((loadBalancer) => reportedMembers(loadBalancer, settings).length > 0);
}

function withMembers(context: PlanContext, members: ObservedMember[], cluster: Cluster): PlanContext {
  const world = MEMBER_KINDS.reduce(
    (world, kind) => world.withAll(kind, members.filter((one) => one.kind === kind).map(({ resource }) => resource)),
    context.world,
  );
  const unknown = members.flatMap(({ nodeNames }) => nodeNames).filter((name) => !context.nodes.has(name));
  return { ...context, members, departed: new Set(unknown.filter(cluster.isExcluded)), observed: world, world };
}
