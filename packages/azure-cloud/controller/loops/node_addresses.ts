import type { Node, NodeAddress } from "../../nodes/node.ts";
import { familyOf, sameAddress } from "../../runtime/addresses.ts";
import { AzureError } from "../../runtime/error.ts";

/** Where the kubelet leaves the value of its `--node-ip`. */
export const PROVIDED_IP_ANNOTATION = "alpha.kubernetes.io/provided-node-ip";

/**
 * What belongs in a node's `status.addresses`, given its machine's. The kubelet's host name stays if Azure has none.
 * The addresses of `--node-ip` must be the machine's; they come first, and displace others of their type.
 */
export function addressesFor(node: Node, fromCloud: NodeAddress[]): NodeAddress[] {
  const current = node.status?.addresses ?? [];
  if (fromCloud.length === 0) return current;
  const isHostname = ({ type }: NodeAddress) => type === "Hostname";
  const all = fromCloud.some(isHostname) ? fromCloud : [...fromCloud, ...current.filter(isHostname)];
  const provided = node.metadata?.annotations?.[PROVIDED_IP_ANNOTATION];
  const chosen = (provided ? provided.split(",") : []).flatMap((ip) => {
    const matches = all.filter(({ address }) => sameAddress(address, ip.trim()));
    if (matches.length > 0) return matches;
    const known = all.map(({ address }) => address).filter(familyOf).join(", ");
    throw new AzureError(
      "Invalid",
      `Cannot use the kubelet's --node-ip ${JSON.stringify(ip)}: expected one of the machine's addresses (${known})`,
    );
  });
  return [...new Set(chosen), ...all.filter(({ type }) => !chosen.some((address) => address.type === type))];
}
