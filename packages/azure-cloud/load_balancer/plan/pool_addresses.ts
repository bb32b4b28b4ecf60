/** The stages for pools that list the addresses of nodes (`nodeIP`). A pool cannot hold both addresses and machines. */
import type { BackendAddress, BackendAddressPool } from "../../arm/network_resources.ts";
import { TYPES } from "../../arm/resource_id.ts";
import { canonicalAddress, familyOf } from "../../runtime/addresses.ts";
import { networkId, poolsListAddresses } from "../settings.ts";
import { withChildren } from "./edits.ts";
import { internalAddresses, standingOf } from "./eligibility.ts";
import { fit } from "./names.ts";
import { managedPools, type Pool, takesVmSet } from "./pools.ts";
import { type PlanContext, put, type Stage } from "./stage.ts";

/** Makes way for machines, in a cluster that has switched from `nodeIP`. */
export const clearPoolAddresses: Stage = function* (goals, context) {
  if (poolsListAddresses(context.settings)) return;
  for (const pool of managedPools(goals, context)) {
    const resource = context.world.get("backendPool", pool.id)!;
    if (addressesIn(resource).length > 0) yield putAddresses(pool, resource, []);
  }
};

export const listPoolAddresses: Stage = function* (goals, context) {
  const { settings, world, nodes } = context;
  // No nodes at all means that the caller does not know them, not that the cluster has none.
  if (!poolsListAddresses(settings) || nodes.size === 0) return;
  const id = networkId(settings, settings.vnetResourceGroup, TYPES.virtualNetwork, settings.vnetName);
  for (const pool of managedPools(goals, context)) {
    const resource = world.get("backendPool", pool.id)!;
    const listed = new Map(
      addressesIn(resource).map((entry) => [canonicalAddress(entry.properties!.ipAddress!), entry]),
    );
    const wanted = wantedAddresses(pool, listed, context);
    const kept = [...listed].filter(([address]) => wanted.has(address)).map(([, entry]) => entry);
    const names = new Set(kept.map((entry) => entry.name?.toLowerCase()));
    // Azure wants the network on the pool or on each address, never on both.
    const network = resource.properties?.virtualNetwork ? {} : { virtualNetwork: { id } };
    const added = [...wanted].filter(([address]) => !listed.has(address)).map(([ipAddress, node]) => ({
      name: fit(names.has(node) ? `${node}-${ipAddress.replace(/\W/g, "_")}` : node),
      properties: { ipAddress, ...network },
    }));
    if (added.length > 0 || kept.length < listed.size) yield putAddresses(pool, resource, [...kept, ...added]);
  }
};

/** Node names by address. */
function wantedAddresses(pool: Pool, listed: Map<string, unknown>, { nodes, members, settings }: PlanContext) {
  const vmSets = new Map(members.flatMap(({ nodeNames, vmSet }) => nodeNames.map((name) => [name, vmSet] as const)));
  const wanted = new Map<string, string>();
  for (const [name, node] of nodes) {
    const found = internalAddresses(node).find((candidate) => familyOf(candidate) === pool.family);
    if (found === undefined) continue;
    const address = canonicalAddress(found);
    const standing = standingOf(node, settings);
    const belongs = standing === "asIs" ? listed.has(address) : standing === "in" && takesVmSet(pool, vmSets.get(name));
    if (belongs) wanted.set(address, name);
  }
  return wanted;
}

/** Azure also lists machines here, in entries that have no address. */
function addressesIn(pool: BackendAddressPool): BackendAddress[] {
  return (pool.properties?.loadBalancerBackendAddresses ?? []).filter((entry) => entry.properties?.ipAddress);
}

function putAddresses(pool: Pool, resource: BackendAddressPool, loadBalancerBackendAddresses: BackendAddress[]) {
  return put(
    "backendPool",
    { ...withChildren(resource, { loadBalancerBackendAddresses }), id: pool.id },
    ...pool.goals,
  );
}
