import { type CacheRead, type Clock, TimedCache } from "@kube-ts/azure-imds";
import type { ResourceClient } from "./client_types.ts";
import { parseResourceId, type ResourceRef } from "./resource_id.ts";

/** Options of a cached read. */
export interface ReadOptions {
  /** How fresh the answer must be. Default: no older than the configured lifetime. */
  read?: CacheRead | undefined;
  /** Ends the wait. */
  signal?: AbortSignal | undefined;
}

/** Top-level resources of one type, by name. Errors and "not found" are not cached. */
export class ResourceCache<T> {
  readonly #client: ResourceClient<T>;
  readonly #cache: TimedCache<T | undefined>;

  constructor(client: ResourceClient<T>, ttlInSeconds: number, clock: Clock) {
    this.#client = client;
    const load = (id: string, signal: AbortSignal) => {
      const ref = parseResourceId(id);
      if (!ref) throw new TypeError(`Cannot get ${JSON.stringify(id)}: a subscription, group or name is missing`);
      return client.get(ref, { signal });
    };
    this.#cache = new TimedCache(load, { ttlMs: ttlInSeconds * 1000, clock });
  }

  /** A copy of the resource, which the caller may edit. */
  async get(ref: ResourceRef, options?: ReadOptions): Promise<T | undefined> {
    return structuredClone(await this.getFrozen(ref, options));
  }

  /** The cached resource itself. */
  async getFrozen(ref: ResourceRef, options?: ReadOptions): Promise<T | undefined> {
    // A name with a slash would be read back from the ID as another resource.
    if (`${ref.resourceGroup}${ref.name}`.includes("/") || !this.#client.subscriptionId) {
      return await this.#client.get(ref, options);
    }
    return await this.#cache.get(this.#client.id(ref).toLowerCase(), options);
  }

  /** Drops the entry. */
  delete(ref: ResourceRef): void {
    this.#cache.delete(this.#client.id(ref).toLowerCase());
  }
}
