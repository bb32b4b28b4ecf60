/** The addresses of the nodes that belong in a pool. */
import { canonicalAddress, type Family, familyOf } from "../../ip/addresses.ts";
import type { Node } from "../../nodes/node.ts";
import type { EnsureGoal } from "../goal/goal.ts";
import type { Stack } from "../goal/stacks.ts";
import { hasConfigurations, poolsListAddresses } from "../settings.ts";
import { internalAddresses, standingOf, vmSetsByNode } from "./eligibility.ts";
import { chooseLoadBalancer } from "./placement.ts";
import { listedAddresses, membersIn } from "./pool_references.ts";
import { type Pool, poolOf, takesVmSet } from "./pools.ts";
import type { PlanContext } from "./stage.ts";

/** The internal addresses, in the stack's family, of the nodes that the Service's pool holds after this pass. */
export function backendAddresses(goal: EnsureGoal, stack: Stack, context: PlanContext): string[] {
  const pool = poolOf(goal, chooseLoadBalancer(goal, context), stack.family, context);
  return [...wantedAddresses(pool, context).keys()];
}

/** Node names by address. */
export function wantedAddresses(pool: Pool, context: PlanContext): Map<string, string> {
  const { nodes, members, settings } = context;
  const current = currentAddresses(pool, context);
  const vmSets = vmSetsByNode(members);
  const wanted = new Map<string, string>();
  for (const [name, node] of nodes) {
    const address = addressIn(pool.family, node);
    if (address === undefined) continue;
    const standing = standingOf(node, settings);
    const joins = standing === "in" && takesVmSet(pool, vmSets.get(name)) && (pool.nodeNames?.has(name) ?? true);
    const stays = standing === "asIs" && current.has(address);
    if (joins || stays) wanted.set(address, name);
  }
  return wanted.size > 0 || mayBeEmptied(context) ? wanted : current;
}

/** Nodes that are all excluded, or all unknown, still serve better than none. Only placement may empty a pool. */
function mayBeEmptied({ nodes, settings }: PlanContext): boolean {
  return hasConfigurations(settings) && [...nodes.values()].some((node) => standingOf(node, settings) === "in");
}

function currentAddresses(pool: Pool, context: PlanContext): Map<string, string> {
  if (poolsListAddresses(context.settings)) {
    const listed = listedAddresses(context.world.get("backendPool", pool.id));
    return new Map([...listed].map(([address, entry]) => [address, entry.name ?? ""]));
  }
  const addresses = new Map<string, string>();
  for (const name of membersIn(pool, context).flatMap((member) => member.nodeNames)) {
    const address = addressIn(pool.family, context.nodes.get(name) ?? {});
    if (address !== undefined) addresses.set(address, name);
  }
  return addresses;
}

function addressIn(family: Family, node: Node): string | undefined {
  const address = internalAddresses(node).find((candidate) => familyOf(candidate) === family);
  return address && canonicalAddress(address);
}
