import type { ReadOptions } from "../arm/resource_cache.ts";
import { parseResourceId, sameName, TYPES } from "../arm/resource_id.ts";
import { type CallOptions, withDeadline } from "../async/deadline.ts";
import type { CloudContext } from "../context/context.ts";
import { AzureError } from "../errors.ts";
import { type Machine, PROVIDER_PREFIX, resourceIdOf } from "../machines/machine.ts";
import { isLabelledUnmanaged, LABELS, type Node, type NodeAddress } from "../nodes/node.ts";
import { LocalMachine } from "./local_machine.ts";
import { addressesOf, found, initialized, instanceTypeOf, isPoweredOff } from "./machine_facts.ts";
import { zoneOf } from "./zone.ts";

/** What a new Node is initialised with. For an unmanaged node, all but its own provider ID is empty. */
export interface InstanceMetadata {
  /** `azure://` and the machine's resource ID. */
  providerID: string;
  /** The machine's size. */
  instanceType: string;
  /** The host name, and the private and public address of each family. */
  nodeAddresses: NodeAddress[];
  /** The availability zone, or else the fault domain. */
  zone: string;
  /** The region. */
  region: string;
}

/**
 * Facts about the machines behind nodes: from the metadata service for the local node, if `useInstanceMetadata` is set,
 * and from ARM for the rest. The first three methods are Kubernetes' InstancesV2, and the others its Instances.
 *
 * An unmanaged node (by label, or by a provider ID that is not Azure's) exists, and has no addresses, type or zone.
 */
export interface Instances {
  /** False only if Azure says, at this moment, that the machine is gone. Any failure rejects instead. */
  exists(node: Node, options?: CallOptions): Promise<boolean>;
  /** Whether the machine is stopped or deallocated. */
  isShutdown(node: Node, options?: CallOptions): Promise<boolean>;
  /** The node's provider ID, type, addresses and zone. Rejects with `InstanceNotFound` if there is no machine. */
  metadata(node: Node, options?: CallOptions): Promise<InstanceMetadata>;
  /** The addresses of the named node. */
  nodeAddresses(name: string, options?: CallOptions): Promise<NodeAddress[]>;
  /** The addresses of the node with that provider ID. */
  nodeAddressesByProviderId(providerId: string, options?: CallOptions): Promise<NodeAddress[]>;
  /** The machine's resource ID; for an unmanaged node, its name. */
  instanceId(name: string, options?: CallOptions): Promise<string>;
  /** The size of the named node's machine. */
  instanceType(name: string, options?: CallOptions): Promise<string>;
  /** The size of the machine with that provider ID. */
  instanceTypeByProviderId(providerId: string, options?: CallOptions): Promise<string>;
  /** As `exists`, by provider ID. */
  existsByProviderId(providerId: string, options?: CallOptions): Promise<boolean>;
  /** As `isShutdown`, by provider ID. */
  isShutdownByProviderId(providerId: string, options?: CallOptions): Promise<boolean>;
  /** The name of the node on a host, which is the host's name. */
  currentNodeName(hostname: string): string;
  /** Always rejects with `Unsupported`. */
  addSshKeyToAllInstances(user: string, key: Uint8Array): Promise<never>;
}

type Context = Pick<
  CloudContext,
  "config" | "imds" | "hostname" | "machines" | "clients" | "nodes" | "clock" | "closing"
>;

const named = (name: string): Node => ({ metadata: { name } });
const identified = (providerId: string): Node => ({ spec: { providerID: initialized(providerId) } });
const nameOrProviderId = (node: Node): string => node.metadata?.name || node.spec?.providerID || "";

/** Every question is asked about a Node, of which the name or the provider ID is enough. */
export class AzureInstances implements Instances {
  readonly #context: Context;
  readonly #local: LocalMachine;

  constructor(context: Context) {
    this.#context = context;
    this.#local = new LocalMachine(context);
  }

  exists(node: Node, options?: CallOptions): Promise<boolean> {
    return this.#ask("the existence", node, options, true, async (signal) => {
      if (!node.spec?.providerID && await this.#isLocal(node, signal)) return true;
      if (await this.#find(node, { signal })) return true;
      // A cached miss may be older than the machine, and "false" deletes the Node.
      if (await this.#findAfresh(node, signal)) return true;
      const { clock, config } = this.#context;
      const age = clock.now() - new Date(node.metadata?.creationTimestamp ?? 0).getTime();
      const graceMs = config.nodeInstanceNotFoundGracePeriodInSeconds * 1000;
      return graceMs > 0 && age < graceMs;
    });
  }

  isShutdown(node: Node, options?: CallOptions): Promise<boolean> {
    return this.#ask("the power state", node, options, false, async (signal) => {
      const machine = await this.#find(node, { signal });
      return machine !== undefined && isPoweredOff(machine);
    });
  }

  metadata(node: Node, options?: CallOptions): Promise<InstanceMetadata> {
    const own = node.spec?.providerID ?? "";
    const unmanaged = { providerID: own, instanceType: "", nodeAddresses: [], zone: "", region: "" };
    return this.#ask<InstanceMetadata>("the metadata", node, options, unmanaged, async (signal) => {
      const machine = await this.#isLocal(node, signal) ? undefined : await this.#require(node, { signal });
      const { failureDomain, region } = machine ? zoneOf(machine) : await this.#local.zone(signal);
      return {
        providerID: own || PROVIDER_PREFIX + (machine?.id ?? await this.#local.instanceId(signal)),
        instanceType: await this.#type(node, signal),
        nodeAddresses: await this.#addresses(node, signal),
        zone: failureDomain,
        region,
      };
    });
  }

  nodeAddresses(name: string, options?: CallOptions): Promise<NodeAddress[]> {
    return this.#ask("the addresses", named(name), options, [], (signal) => this.#addresses(named(name), signal));
  }

  async nodeAddressesByProviderId(providerId: string, options?: CallOptions): Promise<NodeAddress[]> {
    const node = identified(providerId);
    return await this.#ask("the addresses", node, options, [], (signal) => this.#addresses(node, signal));
  }

  instanceId(name: string, options?: CallOptions): Promise<string> {
    return this.#ask("the ID", named(name), options, name, async (signal) => {
      if (await this.#isLocal(named(name), signal)) return await this.#local.instanceId(signal);
      return (await this.#require(named(name), { read: "stale-allowed", signal })).id;
    });
  }

  instanceType(name: string, options?: CallOptions): Promise<string> {
    return this.#ask("the type", named(name), options, "", (signal) => this.#type(named(name), signal));
  }

  async instanceTypeByProviderId(providerId: string, options?: CallOptions): Promise<string> {
    const node = identified(providerId);
    return await this.#ask("the type", node, options, "", (signal) => this.#type(node, signal));
  }

  async existsByProviderId(providerId: string, options?: CallOptions): Promise<boolean> {
    return await this.exists(identified(providerId), options);
  }

  async isShutdownByProviderId(providerId: string, options?: CallOptions): Promise<boolean> {
    return providerId !== "" && await this.isShutdown(identified(providerId), options);
  }

  currentNodeName(hostname: string): string {
    return hostname;
  }

  addSshKeyToAllInstances(): Promise<never> {
    return Promise.reject(new AzureError("Unsupported", "Cannot add an SSH key: the Azure provider does not do that"));
  }

  #ask<T>(
    what: string,
    node: Node,
    options: CallOptions | undefined,
    ifUnmanaged: T,
    task: (signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    const action = `find ${what} of node ${JSON.stringify(nameOrProviderId(node))}`;
    return withDeadline(action, options ?? {}, async (signal) => {
      if (!nameOrProviderId(node)) throw new TypeError(`Cannot ${action}: it has neither a name nor a provider ID`);
      return this.#isUnmanaged(node) ? ifUnmanaged : await task(signal);
    }, this.#context.closing);
  }

  #isUnmanaged(node: Node): boolean {
    const providerId = node.spec?.providerID;
    const id = resourceIdOf(providerId ?? "");
    if (isLabelledUnmanaged(node) || (providerId && !id)) return true;
    const name = node.metadata?.name || parseResourceId(id ?? "", TYPES.virtualMachine)?.name.toLowerCase();
    return name !== undefined && this.#context.nodes.isUnmanaged(name);
  }

  async #isLocal(node: Node, signal: AbortSignal): Promise<boolean> {
    if (node.metadata?.name) return await this.#local.is(node.metadata.name, this.#context.config, signal);
    if (!this.#context.config.useInstanceMetadata) return false;
    const localProviderId = PROVIDER_PREFIX + await this.#local.instanceId(signal);
    return sameName(node.spec?.providerID, localProviderId);
  }

  async #addresses(node: Node, signal: AbortSignal): Promise<NodeAddress[]> {
    if (!await this.#isLocal(node, signal)) {
      const machine = await this.#require(node, { signal });
      const nodeName = node.metadata?.name?.toLowerCase() || machine.nodeName;
      return await addressesOf({ ...machine, nodeName }, this.#context, signal);
    }
    return await this.#local.addresses(node.metadata?.name || await this.#local.nodeName(signal), signal);
  }

  async #type(node: Node, signal: AbortSignal): Promise<string> {
    if (await this.#isLocal(node, signal)) {
      const localType = await this.#local.instanceType(signal);
      if (localType) return localType;
    }
    return instanceTypeOf(await this.#require(node, { signal }));
  }

  #find({ metadata, spec }: Node, options: ReadOptions): Promise<Machine | undefined> {
    const { machines } = this.#context;
    if (spec?.providerID) return machines.byId(spec.providerID, options);
    // The Node in hand may be newer than the node cache.
    return machines.byNodeName(metadata?.name ?? "", {
      ...options,
      resourceGroup: metadata?.labels?.[LABELS.resourceGroup],
    });
  }

  #findAfresh({ metadata, spec }: Node, signal: AbortSignal): Promise<Machine | undefined> {
    const { machines } = this.#context;
    if (spec?.providerID) return machines.byId(spec.providerID, { read: "force-refresh", signal });
    const resourceGroup = metadata?.labels?.[LABELS.resourceGroup];
    return machines.searchEverywhere(metadata?.name ?? "", { resourceGroup, signal });
  }

  async #require(node: Node, options: ReadOptions): Promise<Machine> {
    return found(await this.#find(node, options), nameOrProviderId(node));
  }
}
