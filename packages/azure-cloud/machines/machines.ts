import { type Clock, TimedCache } from "@kube-ts/azure-imds";
import type { ArmClients } from "../arm/client_types.ts";
import type { ScaleSet, VirtualMachine } from "../arm/compute_resources.ts";
import type { NetworkInterface } from "../arm/network_resources.ts";
import { type ReadOptions, ResourceCache } from "../arm/resource_cache.ts";
import { unlessMissing } from "../arm/resource_client.ts";
import { formatResourceId, parseResourceId, type ResourceId, sameName, TYPES } from "../arm/resource_id.ts";
import type { Config } from "../config/config.ts";
import type { NodeCache } from "../nodes/node_cache.ts";
import { AzureError } from "../runtime/error.ts";
import { InstanceCache } from "./instance_cache.ts";
import { instanceIdOf, type Machine, machineOf, resourceIdOf, splitInstanceName } from "./machine.ts";
import { primaryOf } from "./primary.ts";
import { Tombstones } from "./tombstones.ts";

export type { Machine };

/**
 * Finds the machine behind a node, for availability sets, scale sets and a mix of both.
 * A lookup gives `undefined` only when Azure said that there is no such machine; any failure throws.
 */
export class Machines {
  readonly #config: Config;
  readonly #clients: ArmClients;
  readonly #nodes: NodeCache;
  readonly #vms: ResourceCache<VirtualMachine>;
  readonly #instances: InstanceCache;
  /** By resource group. */
  readonly #scaleSets: TimedCache<ScaleSet[]>;
  /** By resource group, the lower-cased names of the VMs outside scale sets. */
  readonly #plainNames: TimedCache<Set<string>>;
  readonly #missingSets: Tombstones;

  constructor(
    { config, clients, nodes, clock }: { config: Config; clients: ArmClients; nodes: NodeCache; clock: Clock },
  ) {
    this.#config = config;
    this.#clients = clients;
    this.#nodes = nodes;
    this.#missingSets = new Tombstones(clock);
    this.#vms = new ResourceCache(clients.virtualMachines, config.vmCacheTTLInSeconds, clock);
    this.#instances = new InstanceCache(clients.scaleSetVms, config.vmssVirtualMachinesCacheTTLInSeconds, clock);
    this.#scaleSets = new TimedCache(async (resourceGroup, signal) => {
      const sets = await clients.scaleSets.list({ resourceGroup }, { signal }).catch(unlessMissing) ?? [];
      // The members of a Flexible set are ordinary VMs.
      return sets.filter((set) => !sameName(set.properties?.orchestrationMode, "Flexible"));
    }, { ttlMs: config.vmssCacheTTLInSeconds * 1000, clock });
    this.#plainNames = new TimedCache(async (resourceGroup, signal) => {
      const vms = await clients.virtualMachines.list({ resourceGroup }, { signal }).catch(unlessMissing) ?? [];
      return new Set(vms.map(({ name = "" }) => name.toLowerCase()));
    }, { ttlMs: config.availabilitySetNodesCacheTTLInSeconds * 1000, clock });
  }

  /** The machine of a node. `resourceGroup` outranks what the node cache knows. */
  async byNodeName(
    name: string,
    options: ReadOptions & { resourceGroup?: string | undefined } = {},
  ): Promise<Machine | undefined> {
    const resourceGroup = options.resourceGroup?.toLowerCase() || this.#nodes.resourceGroupOf(name);
    const plain = async () => machineOf(await this.#vms.getFrozen({ resourceGroup, name }, options));
    if (this.#config.vmType !== "vmss") return await plain();
    if (this.#config.disableAvailabilitySetNodes) return await this.#instanceByName(name, resourceGroup, options);
    const plainNames = await this.#plainNames.get(resourceGroup, { signal: options.signal });
    if (plainNames.has(name.toLowerCase())) return await plain() ?? this.#instanceByName(name, resourceGroup, options);
    const machine = await this.#instanceByName(name, resourceGroup, options) ?? await plain();
    if (machine?.kind === "vm") this.#plainNames.delete(resourceGroup);
    return machine;
  }

  /** The machine of a node, which must exist. */
  async require(name: string, options?: ReadOptions): Promise<Machine> {
    const machine = await this.byNodeName(name, options);
    if (machine) return machine;
    throw new AzureError("InstanceNotFound", `Azure has no machine for node ${JSON.stringify(name)}`, {
      nodeName: name,
    });
  }

  /** The machine that a provider ID, a resource ID, a disk's `managedBy`, or an interface or its address belongs to. */
  async byId(id: string, options: ReadOptions = {}): Promise<Machine | undefined> {
    const parsed = parseResourceId(resourceIdOf(id) ?? id);
    const isUnder = (type: string) => `${parsed?.type}/`.toLowerCase().startsWith(`${type}/`.toLowerCase());
    if (parsed && isUnder(TYPES.virtualMachine)) {
      return machineOf(await this.#vms.getFrozen({ ...parsed, name: parsed.parent }, options));
    }
    if (parsed && isUnder(TYPES.networkInterface)) {
      const nic = await this.#clients.interfaces.get({ ...parsed, name: parsed.parent }, options);
      const owner = nic?.properties?.virtualMachine?.id;
      return owner === undefined ? undefined : await this.byId(owner, options);
    }
    const instanceId = instanceIdOf(parsed?.names[1] ?? "");
    if (parsed && isUnder(TYPES.scaleSetVm) && /^\d+$/.test(instanceId)) {
      return await this.#instances.find(scaleSetId(parsed), { instanceId }, options);
    }
    throw new AzureError(
      "Invalid",
      `Cannot find a machine by ${JSON.stringify(id)}: expected the ID of a VM or scale set VM`,
    );
  }

  /** The machine's primary network interface, read afresh. */
  async primaryInterface(machine: Machine, { signal }: ReadOptions = {}): Promise<NetworkInterface> {
    const { networkProfile, networkProfileConfiguration } = machine.resource.properties ?? {};
    const references = networkProfile?.networkInterfaces;
    // An instance marks its primary interface in the template only.
    const template = primaryOf(networkProfileConfiguration?.networkInterfaceConfigurations)?.name;
    const id = (primaryOf(references) ?? references?.find(({ id }) => sameName(id?.split("/").at(-1), template)))?.id;
    const nic = id && await this.#clients.interfaces.getById(id, { signal });
    if (nic) return nic;
    const { nodeName } = machine;
    throw new AzureError("NotFound", `Cannot find the primary network interface of node "${nodeName}"`, { nodeName });
  }

  /** The private addresses of the primary interface, the primary one first. */
  async privateIps(machine: Machine, options?: ReadOptions): Promise<string[]> {
    const configurations = (await this.primaryInterface(machine, options)).properties?.ipConfigurations ?? [];
    const ordered = new Set([primaryOf(configurations), ...configurations]);
    return [...ordered].flatMap((configuration) => configuration?.properties?.privateIPAddress || []);
  }

  /** Drops what is cached about a resource that was written. The clients call this. */
  forget(id: ResourceId): void {
    const group = id.resourceGroup.toLowerCase();
    if (sameName(id.type, TYPES.virtualMachine)) this.#vms.delete(id);
    else if (sameName(id.type, TYPES.scaleSetVm)) this.#instances.dropInstance(this.#clients.scaleSetVms.id(id));
    else if (sameName(id.type, TYPES.scaleSet)) {
      this.#scaleSets.delete(group);
      this.#instances.dropSet(scaleSetId(id));
    }
  }

  async #instanceByName(name: string, ownGroup: string, options: ReadOptions): Promise<Machine | undefined> {
    const parts = splitInstanceName(name);
    if (!parts) return undefined;
    const { read, signal } = options;
    const groups = [...new Set([ownGroup, ...this.#nodes.resourceGroups()])];
    const tried = new Set<string>();
    const search = async (sets: ScaleSet[]) => {
      for (const { id = "", name: setName, properties } of sets) {
        const prefix = properties?.virtualMachineProfile?.osProfile?.computerNamePrefix || setName;
        if (!sameName(prefix, parts.prefix) || tried.has(id.toLowerCase())) continue;
        tried.add(id.toLowerCase());
        const machine = await this.#instances.find(id, { ...parts, nodeName: name.toLowerCase() }, options);
        if (machine) return machine;
      }
    };
    const stale: string[] = [];
    for (const group of groups) {
      const cached = this.#scaleSets.peek(group);
      const sets = await this.#scaleSets.get(group, { read: read === "stale-allowed" ? read : "default", signal });
      const machine = await search(sets);
      if (machine) return machine;
      if (sets === cached) stale.push(group);
    }
    // The set may be a new one. Sets can share a prefix, so a forced read lists them even if a known one has it.
    if (read !== "force-refresh" && (tried.size > 0 || this.#missingSets.has(parts.prefix))) return undefined;
    for (const group of stale) {
      const machine = await search(await this.#scaleSets.get(group, { read: "force-refresh", signal }));
      if (machine) return machine;
    }
    if (tried.size === 0) this.#missingSets.add(parts.prefix);
    return undefined;
  }
}

function scaleSetId({ subscriptionId, resourceGroup, parent }: ResourceId): string {
  return formatResourceId(subscriptionId, resourceGroup, TYPES.scaleSet, parent);
}
