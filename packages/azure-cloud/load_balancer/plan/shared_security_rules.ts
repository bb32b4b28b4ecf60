/** Taking a Service's addresses out of security rules that hold the addresses of many. */
import type { LoadBalancingRule, SecurityRule } from "../../arm/network_resources.ts";
import { sameName } from "../../arm/resource_id.ts";
import { sameAddress } from "../../runtime/addresses.ts";
import { type Goal, isEnsure } from "../goal/goal.ts";
import { pointsTo, withProperties } from "./edits.ts";
import { addressOf, frontendsOf, rulesOf } from "./frontends.ts";
import { isMadeByAService, owns } from "./names.ts";
import { overlaps } from "./rules.ts";
import type { PlanContext } from "./stage.ts";

const SHARED = /^shared-(TCP|UDP)-\d+-/i;
/** cloud-provider-azure's rules. One left in place would go on admitting a source that the Service has dropped. */
const INHERITED_ALLOW = /^k8s-azure-lb_allow_/i;
const INHERITED_DENY = /^k8s-azure-lb_deny-all_/i;

interface Departure {
  goal: Goal;
  goals: readonly Goal[];
  context: PlanContext;
  /** Whether the Service leaves the addresses altogether. */
  isGivenUp?: boolean;
  /** Rules that the Service wants to stay in. */
  except?: (rule: SecurityRule) => boolean;
}

/** An address stays in a rule that another Service on the same address depends on. A rule goes with its last address. */
export function withoutAddresses(rules: SecurityRule[], addresses: string[], departure: Departure): SecurityRule[] {
  if (addresses.length === 0) return rules;
  return rules.flatMap((rule) => {
    if (!isOursToEdit(rule, departure)) return [rule];
    const listed = destinationsOf(rule);
    const kept = listed.filter((address) =>
      !addresses.some((leaving) => sameAddress(leaving, address)) ||
      neighboursOn(address, departure).some((neighbour) => dependsOn(neighbour, rule, address, rules))
    );
    if (kept.length === listed.length) return [rule];
    if (kept.length === 0) return [];
    return [withProperties(rule, { destinationAddressPrefix: undefined, destinationAddressPrefixes: kept })];
  });
}

export function destinationsOf({ properties = {} }: SecurityRule): string[] {
  return [properties.destinationAddressPrefix || [], properties.destinationAddressPrefixes ?? []].flat();
}

function isOursToEdit(rule: SecurityRule, { isGivenUp = false, except }: Departure): boolean {
  const name = rule.name ?? "";
  return (SHARED.test(name) || INHERITED_ALLOW.test(name) || (isGivenUp && INHERITED_DENY.test(name))) &&
    !except?.(rule);
}

/** The load-balancing rules on an address, other than the Service's own and those that this pass deletes. */
function neighboursOn(address: string, { goal, goals, context: { world } }: Departure): LoadBalancingRule[] {
  return world.all("loadBalancer").flatMap((loadBalancer) => {
    const frontend = frontendsOf(loadBalancer).find((candidate) => sameAddress(addressOf(candidate, world), address));
    return !frontend
      ? []
      : rulesOf(loadBalancer).filter((rule) =>
        pointsTo(rule.properties?.frontendIPConfiguration, frontend) &&
        !goals.some((other) => (other === goal || !isEnsure(other)) && owns(other, rule))
      );
  });
}

function dependsOn(neighbour: LoadBalancingRule, rule: SecurityRule, address: string, all: SecurityRule[]): boolean {
  if (INHERITED_DENY.test(rule.name!)) return true;
  if (!admits(rule, neighbour)) return false;
  if (SHARED.test(rule.name!)) return true;
  const isTakenOver = all.some((other) =>
    (isMadeByAService(other) || SHARED.test(other.name ?? "")) && admits(other, neighbour) &&
    destinationsOf(other).some((destination) => sameAddress(destination, address))
  );
  return !isTakenOver;
}

function admits({ properties = {} }: SecurityRule, target: LoadBalancingRule): boolean {
  const protocol = sameName(properties.protocol, "*") ? "All" : properties.protocol ?? "All";
  const ports = [properties.destinationPortRange || [], properties.destinationPortRanges ?? []].flat();
  return ports.some((port) => overlaps(target, protocol, Number(port) || 0));
}
