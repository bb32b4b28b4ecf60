/** Which routes the nodes need, and which are left over. No I/O. */
import { covers, parseRange } from "../../ip/cidr.ts";
import type { Node } from "../../nodes/node.ts";
import type { NodeRoute } from "../../routes/routes.ts";

export interface RoutePlan<N, R> {
  /** Routes inside the cluster CIDR that lead to no node's pods. */
  stale: R[];
  /** Each node that has a pod CIDR. */
  nodes: {
    node: N;
    /** Its CIDRs inside the cluster's, each with its route if there is one. */
    inside: { cidr: string; route: R | undefined }[];
    outside: string[];
  }[];
}

export function podCidrs({ spec }: Node): string[] {
  return spec?.podCIDRs ?? (spec?.podCIDR ? [spec.podCIDR] : []);
}

export function planRoutes<N extends Node, R extends NodeRoute>(
  nodes: N[],
  routes: R[],
  clusterCidrs: readonly string[],
): RoutePlan<N, R> {
  const clusterRanges = clusterCidrs.flatMap((cidr) => parseRange(cidr) ?? []);
  const isInside = (cidr: string) => {
    // A route's prefix may be a service tag, which lies in no range.
    const range = parseRange(cidr);
    return range !== undefined && clusterRanges.some((outer) => covers(outer, range));
  };
  const idOf = (node: string, cidr: string) => `${node.toLowerCase()} ${parseRange(cidr)?.text}`;
  const unclaimed = new Map(
    routes.filter(({ destinationCIDR }) => isInside(destinationCIDR))
      .map((route) => [idOf(route.targetNode, route.destinationCIDR), route]),
  );
  const planned = nodes.filter((node) => podCidrs(node).length > 0).map((node) => ({
    node,
    inside: podCidrs(node).filter(isInside).map((cidr) => {
      const id = idOf(node.metadata?.name ?? "", cidr);
      const route = unclaimed.get(id);
      unclaimed.delete(id);
      return { cidr, route };
    }),
    outside: podCidrs(node).filter((cidr) => !isInside(cidr)),
  }));
  return { stale: [...unclaimed.values()], nodes: planned };
}
