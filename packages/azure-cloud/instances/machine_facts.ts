/** What ARM says about a machine, in Kubernetes' terms. */
import { sameName } from "../arm/resource_id.ts";
import type { CloudContext } from "../context/context.ts";
import { AzureError } from "../errors.ts";
import type { Machine } from "../machines/machine.ts";
import { primaryOf } from "../machines/primary.ts";
import type { NodeAddress } from "../nodes/node.ts";

/** The machine's size. */
export function instanceTypeOf({ kind, resource }: Machine): string {
  return (kind === "scaleSetVm" && resource.sku?.name) || resource.properties?.hardwareProfile?.vmSize || "";
}

/** Whether the machine is known to be off. A missing power state, or an update under way, is not "off". */
export function isPoweredOff({ resource: { properties } }: Machine): boolean {
  return sameName(properties?.provisioningState, "Succeeded") &&
    (properties?.instanceView?.statuses ?? [])
      .some(({ code = "" }) => /^PowerState\/(stopped|deallocated|deallocating)$/i.test(code));
}

/** The primary address of the primary interface, the host name and the public IP; then the same for IPv6, if any. */
export async function addressesOf(
  machine: Machine,
  { machines, clients }: Pick<CloudContext, "machines" | "clients">,
  signal: AbortSignal,
): Promise<NodeAddress[]> {
  const { nodeName } = machine;
  const configurations = (await machines.primaryInterface(machine, { signal })).properties?.ipConfigurations;
  const primary = primaryOf(configurations);
  if (!primary?.properties?.privateIPAddress) {
    const message = `Cannot find the address of node "${nodeName}": its primary interface has no primary IP yet`;
    throw new AzureError("InvalidResponse", message, { nodeName, retriable: true });
  }
  const ipv6 = configurations?.find(({ properties }) => properties?.privateIPAddress?.includes(":"));
  const addresses: NodeAddress[] = [];
  for (const configuration of new Set([primary, ipv6 ?? primary])) {
    const { privateIPAddress = "", publicIPAddress } = configuration.properties ?? {};
    addresses.push({ type: "InternalIP", address: privateIPAddress });
    if (configuration === primary) addresses.push({ type: "Hostname", address: nodeName });
    const publicIp = publicIPAddress?.id ? await clients.publicIps.getById(publicIPAddress.id, { signal }) : undefined;
    if (publicIp?.properties?.ipAddress) addresses.push({ type: "ExternalIP", address: publicIp.properties.ipAddress });
  }
  return addresses;
}

/** The machine, or the error for its absence. */
export function found(machine: Machine | undefined, sought: string): Machine {
  if (machine) return machine;
  throw new AzureError("InstanceNotFound", `Azure has no machine for ${JSON.stringify(sought)}`);
}

/** Refuses the empty provider ID of a node that is not initialised. */
export function initialized(providerId: string): string {
  if (providerId) return providerId;
  throw new AzureError("Invalid", "Cannot use an empty provider ID: the node is not initialised yet");
}
