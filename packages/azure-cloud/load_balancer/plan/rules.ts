/** A Service's load-balancing rules and health probes. */
import type { InboundNat, LoadBalancer, LoadBalancingRule, Probe } from "../../arm/network_resources.ts";
import { sameName } from "../../arm/resource_id.ts";
import { AzureError } from "../../runtime/error.ts";
import type { EnsureGoal, Goal } from "../goal/goal.ts";
import { type HealthProbe, type Listener, requirePort } from "../goal/listeners.ts";
import type { Stack } from "../goal/stacks.ts";
import type { Settings } from "../settings.ts";
import { childReference, named, pointsTo, withChild } from "./edits.ts";
import { rulesOf } from "./frontends.ts";
import { owns, poolName, ruleName, SHARED_PROBE } from "./names.ts";

/** The load balancer's rules and probes as they should be. `frontendNames` has one name for each stack. */
export function planRules(loadBalancer: LoadBalancer, goal: EnsureGoal, frontendNames: string[], settings: Settings) {
  const { stacks, listeners, allPorts } = goal.wants;
  let rules = rulesOf(loadBalancer);
  let probes = loadBalancer.properties?.probes ?? [];
  const wanted = new Set<string>();
  for (const [index, stack] of stacks.entries()) {
    for (const listener of allPorts ? listeners.slice(0, 1) : listeners) {
      const name = ruleName(goal, stack, listener);
      const probeName = listener.probe?.shared ? SHARED_PROBE : name;
      const fields = {
        ...ruleFields(goal, stack, listener, settings),
        frontendIPConfiguration: childReference(loadBalancer, "frontendIPConfigurations", frontendNames[index]!),
        backendAddressPool: childReference(loadBalancer, "backendAddressPools", poolName(settings, stack.family)),
        probe: listener.probe && childReference(loadBalancer, "probes", probeName),
      };
      checkConflicts(loadBalancer, goal, { name: frontendNames[index]! }, fields);
      wanted.add(name.toLowerCase());
      rules = withChild(rules, name, fields);
      if (listener.probe) {
        probes = withChild(probes, probeName, probeFields(listener.probe, named(probes, probeName), settings));
      }
    }
  }
  rules = rules.filter((rule) => !owns(goal, rule) || wanted.has(rule.name!.toLowerCase()));
  return { loadBalancingRules: rules, probes: withoutSpareProbes(probes, rules, goal) };
}

export function withoutSpareProbes(probes: Probe[], rules: LoadBalancingRule[], goal: Goal): Probe[] {
  return probes.filter((probe) =>
    !(owns(goal, probe) || sameName(probe.name, SHARED_PROBE)) ||
    rules.some((rule) => pointsTo(rule.properties?.probe, probe))
  );
}

/**
 * Where packets arrive on a node. With a floating IP they keep the frontend's address and port. An internal IPv6
 * frontend cannot float, because a node's IPv6 address is never its primary one, and so goes to the node port.
 */
export function deliveryOf({ wants }: EnsureGoal, stack: Stack, { port, nodePort }: Listener) {
  if (!wants.internal || stack.family === "IPv4") return { floats: true, port };
  return { floats: false, port: requirePort(nodePort, `Port ${port} has no nodePort, which internal IPv6 needs`) };
}

function ruleFields(goal: EnsureGoal, stack: Stack, listener: Listener, settings: Settings) {
  const { allPorts, clientAffinity, idleTimeoutMinutes, tcpReset } = goal.wants;
  const { floats, port } = deliveryOf(goal, stack, listener);
  const carriesTcp = allPorts || listener.protocol === "TCP";
  return {
    protocol: allPorts ? "All" : carriesTcp ? "Tcp" : "Udp",
    frontendPort: allPorts ? 0 : listener.port,
    backendPort: allPorts ? 0 : port,
    enableFloatingIP: floats,
    loadDistribution: clientAffinity ? "SourceIP" : "Default",
    disableOutboundSnat: settings.disableOutboundSNAT,
    enableTcpReset: carriesTcp && tcpReset,
    ...(carriesTcp && idleTimeoutMinutes ? { idleTimeoutInMinutes: idleTimeoutMinutes } : {}),
  };
}

function probeFields(probe: HealthProbe, existing: Probe | undefined, settings: Settings) {
  // The two Go providers default to different paths. Swapping one for the other could fail every node at once.
  const inherited = ["/", "/healthz"].find((path) => path === existing?.properties?.requestPath);
  const isSameTarget = existing?.properties?.port === probe.port;
  const path = probe.path ?? (isSameTarget ? inherited : undefined) ?? probe.defaultPath;
  return {
    protocol: probe.protocol,
    port: probe.port,
    requestPath: probe.protocol === "Tcp" ? undefined : path,
    intervalInSeconds: probe.intervalSeconds,
    numberOfProbes: probe.threshold,
    ...(settings.isAzureStack ? {} : { probeThreshold: probe.threshold }),
  };
}

function checkConflicts(
  loadBalancer: LoadBalancer,
  goal: Goal,
  frontend: { name: string },
  { protocol, frontendPort: port }: { protocol: string; frontendPort: number },
): void {
  const { inboundNatRules = [], inboundNatPools = [] } = loadBalancer.properties ?? {};
  const others = [...rulesOf(loadBalancer).filter((rule) => !owns(goal, rule)), ...inboundNatRules, ...inboundNatPools];
  const rival = others.find((other) =>
    overlaps(other, protocol, port) && pointsTo(other.properties?.frontendIPConfiguration, frontend)
  );
  if (!rival) return;
  throw new AzureError(
    "Conflict",
    `Port ${port}/${protocol} of frontend ${frontend.name} on load balancer ${loadBalancer.name} is taken by ${rival.name}`,
  );
}

/** Whether a rule, NAT rule or NAT pool listens on the port. Protocol `All` and port 0 stand for any. */
export function overlaps({ properties = {} }: InboundNat, protocol: string, port: number): boolean {
  const first = properties.frontendPortRangeStart ?? properties.frontendPort ?? 0;
  const last = properties.frontendPortRangeEnd ?? first;
  return (protocol === "All" || sameName(properties.protocol, "All") || sameName(properties.protocol, protocol)) &&
    (port === 0 || last === 0 || (first <= port && port <= last));
}
