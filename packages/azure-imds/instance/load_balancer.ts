import { array, defaulted, integer, object, type Shape, string } from "../transport/shape.ts";
import { address } from "./address.ts";
import type { NetworkFamily, NetworkMetadata } from "./network.ts";

/** A frontend address and the private address behind it. IPv6 addresses have no brackets. */
export interface AddressMapping {
  /** The address that others see. */
  readonly frontendIpAddress: string;
  /** The address on the VM. */
  readonly privateIpAddress: string;
}

/** A load-balancing or inbound NAT rule that leads to the VM. */
export interface InboundRule extends AddressMapping {
  /** In lower case, such as `tcp`. */
  readonly protocol: string;
  /** The port on the frontend. */
  readonly frontendPort: number;
  /** The port on the VM. */
  readonly backendPort: number;
}

/** What standard-SKU load balancers and public IPs map to the VM. */
export interface LoadBalancerMetadata {
  /** Public addresses that belong to the VM itself. */
  readonly publicIpAddresses: readonly AddressMapping[];
  /** Rules for traffic to the VM. */
  readonly inboundRules: readonly InboundRule[];
  /** Rules for traffic from the VM. */
  readonly outboundRules: readonly AddressMapping[];
  /** Any other field. */
  readonly [field: string]: unknown;
}

const mapping = { frontendIpAddress: address, privateIpAddress: address };
const protocol: Shape<string> = (value, path) => string(value, path).toLowerCase();

/** Microsoft's specification spells the field both ways. */
const outboundRule: Shape<AddressMapping> = (value, path) => {
  const { frotendIpAddress, ...rule } = object({ ...mapping, frotendIpAddress: address })(value, path);
  return { ...rule, frontendIpAddress: rule.frontendIpAddress || frotendIpAddress };
};

const document = object({
  loadbalancer: object({
    publicIpAddresses: defaulted(array(object(mapping)), []),
    inboundRules: defaulted(array(object({ ...mapping, protocol, frontendPort: integer, backendPort: integer })), []),
    outboundRules: defaulted(array(outboundRule), []),
  }),
});

export function decodeLoadBalancer(json: unknown): LoadBalancerMetadata {
  return document(json, "").loadbalancer;
}

/** Fills in each missing public address that the load balancer knows. */
export function withPublicAddresses(network: NetworkMetadata, loadBalancer: LoadBalancerMetadata): NetworkMetadata {
  const mappings = loadBalancer.publicIpAddresses.filter((each) => each.privateIpAddress && each.frontendIpAddress);
  const frontendOf = (wanted: string) =>
    mappings.find((each) => each.privateIpAddress === wanted)?.frontendIpAddress ?? "";
  const fill = (family: NetworkFamily): NetworkFamily => ({
    ...family,
    ipAddress: family.ipAddress.map((each) => ({
      ...each,
      publicIpAddress: each.publicIpAddress || frontendOf(each.privateIpAddress),
    })),
  });
  return {
    ...network,
    interface: network.interface.map((each) => ({ ...each, ipv4: fill(each.ipv4), ipv6: fill(each.ipv6) })),
  };
}
