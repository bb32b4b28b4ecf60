/** EndpointSlices as the subsets of Endpoints. */
import type { EndpointSlice, EndpointSubset } from "./types.ts";

/** The ready backends of slices. A slice of DNS names has none, since no pod can vouch for a name. */
export function toSubsets(slices: readonly EndpointSlice[]): EndpointSubset[] {
  return slices.filter(({ addressType }) => addressType !== "FQDN").map(({ endpoints, ports }) => ({
    addresses: (endpoints ?? []).flatMap(({ addresses: [ip], conditions, nodeName, targetRef }) =>
      ip && conditions?.ready !== false ? [{ ip, nodeName, targetRef }] : []
    ),
    ports: (ports ?? []).flatMap(({ name, port }) => port ? [{ name, port }] : []),
  }));
}
