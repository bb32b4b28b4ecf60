/** Questions about a Service's spec that several rules ask. */
import type { ServiceSpec } from "./types.ts";

export function isHeadless(spec: ServiceSpec): boolean {
  return spec.clusterIPs?.length === 1 && spec.clusterIPs[0] === "None";
}

export function needsClusterIP(spec: ServiceSpec): boolean {
  return spec.type !== "ExternalName";
}

export function mayHaveNodePorts(spec: ServiceSpec): boolean {
  return spec.type === "NodePort" || spec.type === "LoadBalancer";
}

/** Whether a port that names no node port is given one. */
export function allocatesNodePorts(spec: ServiceSpec): boolean {
  return spec.type === "NodePort" || (spec.type === "LoadBalancer" && spec.allocateLoadBalancerNodePorts !== false);
}

export function needsHealthCheck(spec: ServiceSpec): boolean {
  return spec.type === "LoadBalancer" && spec.externalTrafficPolicy === "Local";
}

export function isExternallyAccessible(spec: ServiceSpec): boolean {
  return mayHaveNodePorts(spec) || (spec.type === "ClusterIP" && !!spec.externalIPs?.length);
}

export function nodePortsOf(spec: ServiceSpec): Set<number> {
  return new Set(spec.ports?.flatMap(({ nodePort }) => nodePort || []));
}

/** Whether it has every value that a server, today's or one from before dual stack, would have given it. */
export function isComplete(spec: ServiceSpec): boolean {
  const { clusterIP, clusterIPs, ipFamilies, ipFamilyPolicy, ports = [] } = spec;
  const count = ipFamilies?.length ?? 0;
  const hasFamilies = ipFamilyPolicy
    ? (ipFamilyPolicy === "PreferDualStack" ? count > 0 : count === (ipFamilyPolicy === "SingleStack" ? 1 : 2)) &&
      (isHeadless(spec) || clusterIPs?.length === count)
    : count === 0;
  return !!clusterIP && hasFamilies && (!allocatesNodePorts(spec) || ports.every(({ nodePort }) => nodePort)) &&
    (!needsHealthCheck(spec) || !!spec.healthCheckNodePort);
}

/** An absent list equals an empty one. */
export function sameList(a: readonly string[] = [], b: readonly string[] = []): boolean {
  return a.length === b.length && a.every((item, index) => item === b[index]);
}
