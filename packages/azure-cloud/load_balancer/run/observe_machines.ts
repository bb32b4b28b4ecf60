/** Reads the machines that can be in pools, by listing them: a read for each would not scale. */
import type { ScaleSet, VirtualMachine } from "../../arm/compute_resources.ts";
import type { Resource } from "../../arm/resource.ts";
import { unlessMissing } from "../../arm/resource_client.ts";
import { type GroupRef, parseResourceId, sameName } from "../../arm/resource_id.ts";
import { machineOf } from "../../machines/machine.ts";
import { primaryOf } from "../../machines/primary.ts";
import { LABELS } from "../../nodes/node.ts";
import { reportedMembers } from "../plan/pools.ts";
import type { Member, PlanContext } from "../plan/stage.ts";
import { distinct, type Session, withRateLimitWait } from "./calls.ts";

export type ObservedMember = Member & { resource: Resource };

/** Remembers the last listing while the nodes, and the members that Azure reports for each pool, stay the same. */
export class MachineObserver {
  #last: { key: string; expiresAt: number; members: ObservedMember[] } | undefined;

  /** Good enough to see that nothing needs writing. It must not be written back. */
  recall(session: Session, context: PlanContext): ObservedMember[] | undefined {
    const last = this.#last;
    return last && session.clock.now() < last.expiresAt && last.key === keyOf(context) ? last.members : undefined;
  }

  async read(session: Session, context: PlanContext): Promise<ObservedMember[]> {
    const { vmType, disableAvailabilitySetNodes, vmCacheTTLInSeconds } = session.settings;
    const lists = groupsOf(context).flatMap((resourceGroup) => [
      disableAvailabilitySetNodes ? [] : listInterfaces(session, { resourceGroup }),
      vmType === "vmss" ? listScaleSets(session, { resourceGroup }) : [],
    ]);
    const members = (await Promise.all(lists)).flat();
    this.#last = { key: keyOf(context), expiresAt: session.clock.now() + vmCacheTTLInSeconds * 1000, members };
    return members;
  }
}

function keyOf(context: PlanContext): string {
  const nodes = [...context.nodes].map(([name, { metadata }]) => `${name} ${metadata?.uid}`);
  return [...nodes.sort(), ...membersOfPools(context).sort(), ...groupsOf(context)].join();
}

function membersOfPools({ world, settings }: PlanContext): string[] {
  return world.all("loadBalancer").flatMap((loadBalancer) =>
    reportedMembers(loadBalancer, settings).map((id) => `${id} ${loadBalancer.name}`)
  );
}

/** Nodes of other resource groups never join, so such a group matters only while one of them is still in a pool. */
function groupsOf(context: PlanContext): string[] {
  const labelled = distinct([...context.nodes.values()].map((node) => node.metadata?.labels?.[LABELS.resourceGroup]));
  const members = labelled.length > 0 ? membersOfPools(context).join().toLowerCase() : "";
  const inPools = labelled.filter((group) => members.includes(`/resourcegroups/${group.toLowerCase()}/`));
  return distinct([context.settings.resourceGroup, ...inPools]);
}

async function listInterfaces(session: Session, group: GroupRef): Promise<ObservedMember[]> {
  const { virtualMachines, interfaces } = session.clients;
  const machines = (await withRateLimitWait(session, (options) => virtualMachines.list(group, options)))
    .flatMap((vm) => machineOf(vm) ?? [])
    .map((vm) => ({ ...vm, nicId: primaryOf(vm.resource.properties?.networkProfile?.networkInterfaces)?.id ?? "" }));
  const groups = distinct(machines.map(({ nicId }) => parseResourceId(nicId)?.resourceGroup));
  const lists = groups.map((resourceGroup) =>
    withRateLimitWait(session, (options) => interfaces.list({ resourceGroup }, options))
  );
  const byId = new Map((await Promise.all(lists)).flat().map((nic) => [nic.id!.toLowerCase(), nic]));
  return machines.flatMap(({ nicId, nodeName, vmSet }) => {
    const resource = byId.get(nicId.toLowerCase());
    return resource ? [{ kind: "networkInterface", id: resource.id!, nodeNames: [nodeName], vmSet, resource }] : [];
  });
}

async function listScaleSets(session: Session, group: GroupRef): Promise<ObservedMember[]> {
  const sets = await withRateLimitWait(session, (options) => session.clients.scaleSets.list(group, options));
  // The machines of a flexible scale set are plain VMs, and are listed as such.
  const uniform = sets.filter((set) => !sameName(set.properties?.orchestrationMode, "Flexible"));
  return (await Promise.all(uniform.map((set) => listInstances(session, group, set)))).flat();
}

async function listInstances(session: Session, group: GroupRef, set: ScaleSet): Promise<ObservedMember[]> {
  const vmSet = set.name!;
  const listed: VirtualMachine[] | undefined = await withRateLimitWait(
    session,
    (options) => session.clients.scaleSetVms.list({ ...group, parent: vmSet }, options).catch(unlessMissing),
  );
  if (!listed) return [];
  const instances = listed.flatMap((instance) => machineOf(instance) ?? []).map((
    { nodeName, resource },
  ): ObservedMember => ({ kind: "scaleSetVm", id: resource.id!, nodeNames: [nodeName], vmSet, resource }));
  const nodeNames = instances.flatMap((instance) => instance.nodeNames);
  return [...instances, { kind: "scaleSet", id: set.id!, nodeNames, vmSet, resource: set }];
}
