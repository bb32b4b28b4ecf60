import { type Clock, TimedCache } from "@kube-ts/azure-imds";
import type { ScaleSetVmClient } from "../arm/client_types.ts";
import type { ReadOptions } from "../arm/resource_cache.ts";
import { unlessMissing } from "../arm/resource_client.ts";
import { lastSegment } from "../arm/resource_id.ts";
import { referenceTo } from "../arm/stored.ts";
import { type Machine, machineOf } from "./machine.ts";
import { Tombstones } from "./tombstones.ts";

interface Listing {
  /** When the list began, on the counter that also numbers the writes. */
  tick: number;
  byName: Map<string, Machine>;
  byInstanceId: Map<string, Machine>;
}

/** An instance that is looked for. With a node name, the ID is only the likeliest one. */
export interface InstanceQuery {
  instanceId: string;
  nodeName?: string;
}

/** Past this many changed instances, one list is cheaper than reading each. */
const MAX_OUTDATED = 16;

/** The instances of scale sets: one list per set, and single reads for those that changed since. Keys are set IDs. */
export class InstanceCache {
  readonly #listings: TimedCache<Listing>;
  readonly #singles: TimedCache<Machine | undefined>;
  readonly #tombstones: Tombstones;
  /** By set and instance ID, when a list's entry became outdated. */
  readonly #outdated = new Map<string, Map<string, number>>();
  #tick = 0;

  constructor(client: ScaleSetVmClient, ttlInSeconds: number, clock: Clock) {
    const options = { ttlMs: ttlInSeconds * 1000, clock };
    this.#tombstones = new Tombstones(clock);
    this.#singles = new TimedCache(
      async (id, signal) => machineOf(await client.get(referenceTo(id), { signal, retryNotFound: false })),
      options,
    );
    this.#listings = new TimedCache(async (set, signal) => {
      const tick = ++this.#tick;
      const resources = await client.list(referenceTo(set), { signal }).catch(unlessMissing) ?? [];
      const machines = resources.flatMap((resource) => machineOf(resource) ?? []).filter(isProvisioned);
      const outdated = this.#outdated.get(set);
      for (const [instanceId, since] of outdated ?? []) {
        if (since < tick) outdated?.delete(instanceId);
      }
      return {
        tick,
        byName: new Map(machines.map((machine) => [machine.nodeName, machine])),
        byInstanceId: new Map(machines.map((machine) => [machine.ref.name, machine])),
      };
    }, options);
  }

  /** One instance. A miss lists the set again, once; a forced read asks for the instance alone. */
  async find(setId: string, wanted: InstanceQuery, { read, signal }: ReadOptions = {}): Promise<Machine | undefined> {
    const set = setId.toLowerCase();
    const pick = (listing: Listing | undefined) =>
      wanted.nodeName ? listing?.byName.get(wanted.nodeName) : listing?.byInstanceId.get(wanted.instanceId);
    const cached = this.#listings.peek(set);
    let listing = cached;
    if (read === "force-refresh") {
      const instanceId = pick(cached)?.ref.name ?? wanted.instanceId;
      const machine = await this.#singles.get(singleKey(set, instanceId), { read, signal });
      if (machine && (!wanted.nodeName || machine.nodeName === wanted.nodeName)) {
        this.#outdate(set, instanceId);
        return machine;
      }
    } else {
      listing = await this.#listings.get(set, { read, signal });
      const listed = pick(listing);
      if (listed) {
        const outdatedAt = this.#outdated.get(set)?.get(listed.ref.name) ?? 0;
        if (outdatedAt < listing.tick) return listed;
        const machine = await this.#singles.get(singleKey(set, listed.ref.name), { read, signal });
        if (machine) return machine;
      }
    }
    // A miss by instance ID marks the whole set. Further misses then read one instance each, and do not list again.
    const tombstone = wanted.nodeName ? `${set}/${wanted.nodeName}` : set;
    const isOldListing = listing === cached;
    if (isOldListing && (pick(cached) || !this.#tombstones.has(tombstone))) {
      listing = await this.#listings.get(set, { read: "force-refresh", signal });
    } else if (isOldListing && !wanted.nodeName && read !== "force-refresh") {
      return await this.#singles.get(singleKey(set, wanted.instanceId), { read, signal });
    }
    const machine = pick(listing);
    if (!machine) this.#tombstones.add(tombstone);
    return machine;
  }

  /** Forgets an instance that was written. */
  dropInstance(id: string): void {
    const key = id.toLowerCase();
    this.#singles.delete(key);
    const set = key.slice(0, key.lastIndexOf("/virtualmachines/"));
    this.#outdate(set, lastSegment(key));
  }

  /** Forgets every instance of a set. */
  dropSet(setId: string): void {
    const set = setId.toLowerCase();
    this.#listings.delete(set);
    this.#outdated.delete(set);
  }

  #outdate(set: string, instanceId: string): void {
    const outdated = this.#outdated.get(set) ?? new Map<string, number>();
    this.#tick++;
    outdated.set(instanceId, this.#tick);
    this.#outdated.set(set, outdated);
    if (outdated.size > MAX_OUTDATED) this.dropSet(set);
  }
}

/** An instance that Azure is still creating may lack its computer name or its network interfaces. */
function isProvisioned({ nodeName, resource }: Machine): boolean {
  const interfaces = resource.properties?.networkProfile?.networkInterfaces ?? [];
  return nodeName !== "" && interfaces.length > 0;
}

function singleKey(set: string, instanceId: string): string {
  return `${set}/virtualmachines/${instanceId}`;
}
