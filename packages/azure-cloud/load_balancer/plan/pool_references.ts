/** Reads and edits references to pools, alike in a network interface, a scale set instance and a scale set's model. */
import type { NetworkTemplates, ScaleSet, VirtualMachine } from "../../arm/compute_resources.ts";
import type { IpConfiguration, NetworkInterface } from "../../arm/network_resources.ts";
import type { Resource } from "../../arm/resource.ts";
import { sameName } from "../../arm/resource_id.ts";
import { primaryOf } from "../../machines/primary.ts";
import type { Family } from "../../runtime/addresses.ts";
import type { Member } from "./stage.ts";

type Kind = Member["kind"];

export function poolIdsOf(kind: Kind, resource: Resource): string[] {
  return ipConfigurationsOf(kind, resource)
    .flatMap(({ properties }) => properties?.loadBalancerBackendAddressPools ?? []).flatMap(({ id }) => id ?? []);
}

/** The IP configuration that joins pools of a family: on the primary interface, and the primary one if it can be. */
export function joiningConfiguration(kind: Kind, resource: Resource, family: Family): IpConfiguration | undefined {
  const ofFamily = (primaryOf(interfacesOf(kind, resource))?.properties?.ipConfigurations ?? [])
    .filter(({ properties }) => sameName(properties?.privateIPAddressVersion ?? "IPv4", family));
  return ofFamily.find(({ properties }) => properties?.primary) ?? ofFamily[0];
}

export function withPools(
  kind: Kind,
  resource: Resource,
  leave: readonly { id: string }[],
  join: readonly { id: string; family: Family }[],
): Resource {
  const copy = structuredClone(resource);
  for (const { properties } of ipConfigurationsOf(kind, copy)) {
    if (!properties?.loadBalancerBackendAddressPools) continue;
    properties.loadBalancerBackendAddressPools = properties.loadBalancerBackendAddressPools
      .filter((reference) => !leave.some((pool) => sameName(pool.id, reference.id)));
  }
  for (const { id, family } of join) {
    const properties = joiningConfiguration(kind, copy, family)!.properties ??= {};
    (properties.loadBalancerBackendAddressPools ??= []).push({ id });
  }
  return copy;
}

function ipConfigurationsOf(kind: Kind, resource: Resource): IpConfiguration[] {
  return interfacesOf(kind, resource).flatMap(({ properties }) => properties?.ipConfigurations ?? []);
}

function interfacesOf(kind: Kind, resource: Resource): NetworkInterface[] {
  if (kind === "networkInterface") return [resource];
  const templates: NetworkTemplates | undefined = kind === "scaleSetVm"
    ? (resource as VirtualMachine).properties?.networkProfileConfiguration
    : (resource as ScaleSet).properties?.virtualMachineProfile?.networkProfile;
  return templates?.networkInterfaceConfigurations ?? [];
}
