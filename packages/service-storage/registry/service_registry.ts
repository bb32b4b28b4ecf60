/** The registry that users make. */
import type { RangeUsage } from "../allocation/ledger.ts";
import { DEFAULT_RANGES, parseRanges } from "../allocation/ranges.ts";
import type { Endpoints } from "../api/endpoints.ts";
import { messageOf } from "../api/failures.ts";
import type { Service } from "../api/service.ts";
import { isNotFound } from "../api/status.ts";
import { endpointsStrategy } from "../endpoints/strategy.ts";
import { serviceStrategies } from "../service/strategy.ts";
import { memoryStore } from "../stores/memory.ts";
import type { CallOptions, Store } from "../stores/store.ts";
import { Backend } from "./backend.ts";
import { ResourceRegistry } from "./resource_registry.ts";
import { keyOf } from "./stored.ts";

/** Receives what went wrong without failing a call. `console` is one. */
export interface Logger {
  /** Reports one event. */
  warn(message: string, fields?: Record<string, unknown>): void;
}

/** Options of a {@linkcode ServiceRegistry}. */
export interface ServiceRegistryOptions {
  /** Where objects are kept. Any number of registries may share one. Defaults to a new memory store. */
  store?: Store | undefined;
  /** One CIDR, or one of each family with a comma between, the primary first. Defaults to `10.96.0.0/16`. */
  clusterIPRange?: string | undefined;
  /** Defaults to `30000-32767`. */
  nodePortRange?: string | undefined;
  /** Gives the time for timestamps. Defaults to `Date`. */
  clock?: { now(): number } | undefined;
  /** Chooses addresses, ports and generated names. Defaults to `Math.random`. */
  random?: (() => number) | undefined;
  /** Defaults to none. */
  logger?: Logger | undefined;
}

/**
 * kube-apiserver's Service registry: defaults, validation, allocation, watches and server-side apply.
 *
 * ```ts
 * import { ServiceRegistry } from "@kube-ts/service-storage";
 *
 * const services = new ServiceRegistry();
 * const web = await services.create({ metadata: { name: "web" }, spec: { type: "NodePort", ports: [{ port: 80 }] } });
 * console.log(web.spec.clusterIP, web.spec.ports?.[0]?.nodePort);
 * ```
 */
export class ServiceRegistry extends ResourceRegistry<Service> implements AsyncDisposable {
  /** The status subresource. Its writes leave `spec` as it is, as all others leave `status`. */
  readonly status: Pick<ResourceRegistry<Service>, "get" | "update" | "patch" | "apply">;
  /** The Endpoints in the same store. Deleting a Service deletes those of its name. */
  readonly endpoints: ResourceRegistry<Endpoints>;
  readonly #backend: Backend;

  /** Does no I/O. Throws a `SyntaxError` or `RangeError` for an unusable range. */
  constructor(options: ServiceRegistryOptions = {}) {
    const { store = memoryStore(), clock = Date, random = Math.random, logger } = options;
    const { clusterIPRange = DEFAULT_RANGES.clusterIPRange, nodePortRange = DEFAULT_RANGES.nodePortRange } = options;
    const ranges = parseRanges(clusterIPRange, nodePortRange);
    const backend = new Backend(store, ranges, () => clock.now(), random);
    const endpoints = new ResourceRegistry(backend, endpointsStrategy);
    const deleteEndpoints = async ({ metadata: { namespace, name } }: Service) => {
      try {
        // Most Services have none, and a read costs less than a failed deletion.
        if (await store.get(keyOf("endpoints", namespace, name))) await endpoints.delete(name, { namespace });
      } catch (error) {
        if (isNotFound(error)) return;
        logger?.warn("Cannot delete a deleted Service's Endpoints", { namespace, name, error: messageOf(error) });
      }
    };
    const { main, status } = serviceStrategies(ranges);
    super(backend, main, deleteEndpoints);
    this.status = new ResourceRegistry(backend, status, deleteEndpoints);
    this.endpoints = endpoints;
    this.#backend = backend;
  }

  /** Fails if the store cannot be read, or holds an address or port outside the ranges. Other calls need not wait for it. */
  async ready(options?: CallOptions): Promise<void> {
    await this.#backend.ready();
    await this.#backend.store.revision(options);
  }

  /** How much of each cluster IP range, and of the node port range, is in use. */
  async usage(options?: CallOptions): Promise<RangeUsage[]> {
    await this.#backend.ready();
    return await this.#backend.ledger.usage(options);
  }

  /** Closes the store, which ends every watch. */
  close(): Promise<void> {
    return this.#backend.store.close();
  }

  /** The same as {@linkcode ServiceRegistry.close}. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
