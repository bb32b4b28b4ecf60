/** Endpoints as EndpointSlices, and back. */
import { canonicalIP, familyOf } from "../allocation/ip.ts";
import type { Endpoints, EndpointSlice, EndpointSubset } from "../api/endpoints.ts";
import type { ObjectMeta } from "../api/meta.ts";

/** One slice for each subset and family, as Kubernetes' mirroring controller would keep them. */
export function toSlices({ metadata, subsets = [] }: Endpoints): (EndpointSlice & { metadata: Partial<ObjectMeta> })[] {
  const { name, namespace, resourceVersion, creationTimestamp } = metadata;
  const labels = { ...metadata.labels, "kubernetes.io/service-name": name };
  return subsets.flatMap(({ addresses = [], notReadyAddresses = [], ports = [] }, index) =>
    ["IPv4", "IPv6"].map((addressType) => ({
      metadata: {
        name: `${name}-${index}-${addressType.toLowerCase()}`,
        namespace,
        resourceVersion,
        creationTimestamp,
        labels,
      },
      addressType,
      endpoints: [...addresses, ...notReadyAddresses].flatMap(({ ip, ...rest }, position) => {
        const conditions = { ready: position < addresses.length };
        return familyOf(ip) === addressType ? [{ addresses: [canonicalIP(ip)!], conditions, ...rest }] : [];
      }),
      ports,
    })).filter(({ endpoints }) => endpoints.length)
  );
}

/** The ready backends of slices. A slice of DNS names has none, since no pod can vouch for a name. */
export function toSubsets(slices: readonly EndpointSlice[]): EndpointSubset[] {
  return slices.filter(({ addressType }) => addressType !== "FQDN").map(({ endpoints, ports }) => ({
    addresses: (endpoints ?? []).flatMap(({ addresses: [ip], conditions, nodeName, targetRef }) =>
      ip && conditions?.ready !== false ? [{ ip, nodeName, targetRef }] : []
    ),
    ports: (ports ?? []).flatMap(({ name, port }) => port ? [{ name, port }] : []),
  }));
}
