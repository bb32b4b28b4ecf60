import { messageOf } from "../../errors.ts";
import { sameAddress } from "../../ip/addresses.ts";
import { edit } from "../edit.ts";
import { type ClusterNode, differs, eventsAbout, type Loop, type LoopContext, nodePath } from "./loop.ts";
import { planRoutes, podCidrs, type RoutePlan } from "./route_plan.ts";

type Route = Awaited<ReturnType<LoopContext["cloud"]["routes"]["list"]>>[number];
type NodePlan = RoutePlan<ClusterNode, Route>["nodes"][number];

const KEY = "table";
const CONDITION = "NetworkUnavailable";
const CONDITION_WORKERS = 16;
const ROUTED = { status: "False", reason: "RouteCreated", message: "The node's pods have a route" };
const UNROUTED = { status: "True", reason: "NoRouteCreated", message: "The route to the node's pods was not created" };

/** Keeps one route for each pod CIDR inside the cluster's. The table is synced as a whole, because it is written so. */
export function routeLoop(context: LoopContext, clusterCidrs: readonly string[]): Loop {
  const { cloud, nodes, signal } = context;
  /** What is not to be said or checked again while the node stays as it is. */
  const settled = new Map<string, Set<string>>();
  const settledFor = ({ metadata: { uid } }: ClusterNode) => settled.get(uid) ?? settled.set(uid, new Set()).get(uid)!;

  /** Gives whether all the node's routes exist. */
  async function route({ node, inside, outside }: NodePlan, errors: unknown[]): Promise<boolean> {
    const record = eventsAbout(context, "Node", node);
    const known = settledFor(node);
    for (const cidr of outside.filter((cidr) => !known.has(cidr))) {
      known.add(cidr);
      record(
        "Warning",
        "PodCIDROutsideCluster",
        `No route is kept for ${cidr}: it is outside ${clusterCidrs.join(",")}`,
      );
    }
    const exist = await Promise.all(inside.map(async ({ cidr, route }) => {
      if (route && (leadsTo(route, node) || known.has(`${cidr} ${route.nextHopIpAddress}`))) return true;
      try {
        await cloud.routes.create({ targetNode: node.metadata.name, destinationCIDR: cidr }, { signal });
        // The node may not list the address that Azure routes to, as under `--node-ip`.
        if (route) known.add(`${cidr} ${route.nextHopIpAddress}`);
        return true;
      } catch (error) {
        errors.push(error);
        record("Warning", "FailedToCreateRoute", messageOf(error));
        return route !== undefined;
      }
    }));
    return exist.every(Boolean);
  }

  async function setConditions(results: { node: ClusterNode; routed: boolean }[], errors: unknown[]): Promise<void> {
    const pending = results.values();
    await Promise.all(Array.from({ length: CONDITION_WORKERS }, async () => {
      for (const { node, routed } of pending) {
        const current = nodes.get(node.metadata.name);
        if (current?.metadata.uid !== node.metadata.uid) continue;
        await edit(context, nodePath(node), current, {
          subresource: "status",
          strategic: true,
          patchFor: (node) => conditionPatch(node, routed ? ROUTED : UNROUTED),
        }).catch((error) => errors.push(error));
      }
    }));
  }

  return {
    queue: { workers: 1, firstDelayMs: context.monitorPeriodMs, maxDelayMs: 300_000 },
    keys: () => [KEY],
    onNode(previous, current) {
      if (!differs(previous, current, (node) => [podCidrs(node), node.status?.addresses])) return [];
      if (previous) settled.delete(previous.metadata.uid);
      return [KEY];
    },
    async sync() {
      // In this order, a route can never be newer than the nodes that it is judged by.
      const routes = await cloud.routes.list({ signal });
      const plan = planRoutes(nodes.list(), routes, clusterCidrs);
      const errors: unknown[] = [];
      // All at once and deletions first, so that one write can pass a CIDR from one node to another.
      const [, results] = await Promise.all([
        Promise.all(plan.stale.map((route) => cloud.routes.delete(route, { signal }).catch((e) => errors.push(e)))),
        Promise.all(plan.nodes.map(async (planned) => ({ ...planned, routed: await route(planned, errors) }))),
      ]);
      await setConditions(results.filter(({ inside }) => inside.length > 0), errors);
      if (errors.length > 0) throw errors[0];
      return context.monitorPeriodMs;
    },
  };
}

/** An unmanaged node's route has no next hop. */
function leadsTo({ nextHopIpAddress }: Route, node: ClusterNode): boolean {
  return nextHopIpAddress === undefined ||
    (node.status?.addresses ?? []).some(({ address }) => sameAddress(address, nextHopIpAddress));
}

function conditionPatch(node: ClusterNode, wanted: typeof ROUTED) {
  const current = node.status?.conditions?.find(({ type }) => type === CONDITION);
  // Some network plugins also say that the network is up, in their own words.
  if (current?.status === wanted.status) return undefined;
  const now = new Date().toISOString();
  return { status: { conditions: [{ type: CONDITION, ...wanted, lastHeartbeatTime: now, lastTransitionTime: now }] } };
}
