import { keyOf } from "../../cluster/informer.ts";
import { messageOf } from "../../runtime/error.ts";
import { edit } from "../edit.ts";
import { type ClusterService, differs, eventsAbout, type Loop, type LoopContext } from "./loop.ts";

/** Kubernetes' own name for it, so that this controller and the Go one can clean up after each other. */
export const FINALIZER = "service.kubernetes.io/load-balancer-cleanup";

/** The key that stands for every Service. It has no slash, so no Service has it. */
const ALL = "all";

interface Ensured {
  inputs: string;
  nodeChanges: number;
  /** Until when further changes of pools go without an event, so that a large scale-up cannot flood the cluster. */
  quietUntil: number;
}

/** Gives each LoadBalancer Service its Azure resources and its address, and takes them away again. */
export class ServiceLoop implements Loop {
  /** The provider merges the calls that wait together into one write, so more workers make fewer writes. */
  readonly queue = { workers: 500, firstDelayMs: 5000, maxDelayMs: 300_000 };
  readonly #context: LoopContext;
  /** The keys of the Services that want a load balancer. */
  readonly #balanced = new Set<string>();
  /** By key, Services that vanished. Someone may have removed the finalizer by hand. */
  readonly #departed = new Map<string, ClusterService[]>();
  /** By UID, what was last done for a Service: the state that was ensured, or its clean-up. */
  readonly #done = new Map<string, Ensured | "cleaned">();
  /** How many changes of nodes have mattered to pools, and for how many of them all Services were queued. */
  readonly #nodeChanges = { seen: 0, queued: 0, pausing: false };

  constructor(context: LoopContext) {
    this.#context = context;
  }

  keys(): string[] {
    return this.#context.services.list().flatMap((service) => this.onService(undefined, service));
  }

  onNode: Loop["onNode"] = (previous, current) => {
    if (!differs(previous, current, (node) => this.#context.cloud.loadBalancers.nodeKey(node))) return [];
    this.#nodeChanges.seen++;
    return this.#nodeChanges.pausing ? [] : [ALL];
  };

  onService(previous: ClusterService | undefined, current: ClusterService | undefined): string[] {
    const key = keyOf((current ?? previous)!);
    if (current && wantsLoadBalancer(current)) this.#balanced.add(key);
    else this.#balanced.delete(key);
    if (previous && previous.metadata.uid !== current?.metadata.uid && this.#isOurs(previous)) {
      this.#departed.set(key, [...this.#departed.get(key) ?? [], previous]);
      return [key];
    }
    if (!current || !this.#isOurs(current)) return [];
    // The finalizer and the address are this loop's own writes: only their loss calls for a sync.
    const lost = (has: (service: ClusterService) => boolean) => previous && has(previous) && !has(current);
    const damaged = wantsLoadBalancer(current) && (lost(hasFinalizer) || lost((service) => addresses(service) !== ""));
    return damaged || differs(previous, current, inputsOf) ? [key] : [];
  }

  async sync(key: string, add: (key: string) => void): Promise<number | undefined> {
    if (key === ALL) return this.#followNodes(add);
    // A successor of the same name waits for this, since public IPs are tagged with the name.
    for (let gone; (gone = this.#departed.get(key)?.[0]);) {
      await this.#reporting(gone, this.#deleteResources(gone));
      this.#done.delete(gone.metadata.uid);
      this.#departed.get(key)!.shift();
    }
    this.#departed.delete(key);
    const service = this.#context.services.get(key);
    if (!service || !this.#isOurs(service)) return undefined;
    if (!wantsLoadBalancer(service)) return void await this.#reporting(service, this.#cleanUp(service));
    await this.#reporting(service, this.#ensure(service));
    return this.#context.resyncPeriodMs;
  }

  /** A first change is followed at once, and the rest of a burst once a period, since each pass costs reads of ARM. */
  #followNodes(add: (key: string) => void): number | undefined {
    const changes = this.#nodeChanges;
    changes.pausing = changes.queued !== changes.seen;
    changes.queued = changes.seen;
    if (!changes.pausing) return undefined;
    for (const key of this.#balanced) add(key);
    return this.#context.monitorPeriodMs;
  }

  /** Whether the Service has, or is to have, resources of ours. */
  #isOurs(service: ClusterService): boolean {
    if (isOurType(service) || this.#done.has(service.metadata.uid)) return true;
    // The controller of a class may use the same finalizer, so that alone counts only when it blocks a deletion.
    return hasFinalizer(service) && (!service.spec?.loadBalancerClass || !!service.metadata.deletionTimestamp);
  }

  async #ensure(known: ClusterService): Promise<void> {
    const { cloud, nodes, clock, resyncPeriodMs, signal } = this.#context;
    // Nothing is created until the finalizer is stored: from then on, the Service cannot vanish before its resources.
    const service = await edit(this.#context, pathOf(known), known, {
      patchFor: (service) =>
        wantsLoadBalancer(service) && !hasFinalizer(service)
          ? { metadata: { finalizers: [...service.metadata.finalizers ?? [], FINALIZER] } }
          : undefined,
    });
    if (!service || !wantsLoadBalancer(service)) return;
    const record = eventsAbout(this.#context, "Service", service);
    const last = this.#done.get(service.metadata.uid);
    const before = typeof last === "object" ? last : { inputs: "", nodeChanges: 0, quietUntil: -Infinity };
    const state = { ...before, inputs: inputsOf(service), nodeChanges: this.#nodeChanges.seen };
    const edited = before.inputs !== state.inputs;
    this.#done.set(service.metadata.uid, before);
    if (edited) record("Normal", "EnsuringLoadBalancer", "Ensuring the load balancer");
    const { ingress } = await cloud.loadBalancers.ensure(service, nodes.list(), { signal });
    await edit(this.#context, pathOf(service), service, {
      subresource: "status",
      patchFor: (service) =>
        wantsLoadBalancer(service) && addresses(service) !== ingress.map(({ ip }) => ip).join()
          ? { status: { loadBalancer: { ingress } } }
          : undefined,
    });
    this.#done.set(service.metadata.uid, state);
    if (edited) record("Normal", "EnsuredLoadBalancer", "The load balancer is ready");
    else if (before.nodeChanges !== state.nodeChanges && clock.now() >= state.quietUntil) {
      state.quietUntil = clock.now() + resyncPeriodMs;
      record("Normal", "UpdatedLoadBalancer", "The pools follow the changed nodes");
    }
  }

  async #cleanUp(known: ClusterService): Promise<void> {
    await this.#deleteResources(known);
    const service = await edit(this.#context, pathOf(known), known, {
      subresource: "status",
      // With a class, the address is another controller's.
      patchFor: (service) =>
        !wantsLoadBalancer(service) && !service.spec?.loadBalancerClass && addresses(service) !== ""
          ? { status: { loadBalancer: { ingress: null } } }
          : undefined,
    });
    if (!service) return;
    await edit(this.#context, pathOf(service), service, {
      patchFor: (service) =>
        !wantsLoadBalancer(service) && hasFinalizer(service)
          ? { metadata: { finalizers: service.metadata.finalizers!.filter((name) => name !== FINALIZER) } }
          : undefined,
    });
    // One that lives on may pass to the controller of a class. One that is going is forgotten when it has gone.
    if (!known.metadata.deletionTimestamp) this.#done.delete(known.metadata.uid);
  }

  async #deleteResources(service: ClusterService): Promise<void> {
    if (this.#done.get(service.metadata.uid) === "cleaned") return;
    const { cloud, signal } = this.#context;
    const record = eventsAbout(this.#context, "Service", service);
    record("Normal", "DeletingLoadBalancer", "Deleting the load balancer");
    await cloud.loadBalancers.delete(service, { signal });
    this.#done.set(service.metadata.uid, "cleaned");
    record("Normal", "DeletedLoadBalancer", "The load balancer was deleted");
  }

  async #reporting(service: ClusterService, work: Promise<void>): Promise<void> {
    try {
      await work;
    } catch (error) {
      eventsAbout(this.#context, "Service", service)("Warning", "SyncLoadBalancerFailed", messageOf(error));
      throw error;
    }
  }
}

function isOurType({ spec }: ClusterService): boolean {
  return spec?.type === "LoadBalancer" && !spec.loadBalancerClass;
}

function wantsLoadBalancer(service: ClusterService): boolean {
  return isOurType(service) && !service.metadata.deletionTimestamp;
}

function hasFinalizer({ metadata }: ClusterService): boolean {
  return metadata.finalizers?.includes(FINALIZER) ?? false;
}

function inputsOf({ metadata, spec }: ClusterService): string {
  return JSON.stringify([spec, metadata.annotations, metadata.deletionTimestamp]);
}

function addresses({ status }: ClusterService): string {
  return (status?.loadBalancer?.ingress ?? []).map(({ ip, hostname }) => ip ?? hostname).join();
}

function pathOf({ metadata: { namespace = "", name } }: ClusterService): string {
  return `/api/v1/namespaces/${encodeURIComponent(namespace)}/services/${encodeURIComponent(name)}`;
}
