/** The stages that open and close the cluster's security group. */
import type { SecurityGroup, SecurityRule } from "../../arm/network_resources.ts";
import { configuredTags } from "../../config/tags.ts";
import { sameAddress } from "../../runtime/addresses.ts";
import { AzureError } from "../../runtime/error.ts";
import { type EnsureGoal, type Goal, isEnsure } from "../goal/goal.ts";
import { named, withChild, withChildren, withTags } from "./edits.ts";
import { addressOf, heldFrontends } from "./frontends.ts";
import { owns, securityRuleName } from "./names.ts";
import { wantedAddress } from "./placement.ts";
import { deliveryOf } from "./rules.ts";
import { destinationsOf, withoutAddresses } from "./shared_security_rules.ts";
import { eachEnsured, eachService, type PlanContext, put, type Stage } from "./stage.ts";

const FIRST_PRIORITY = 500;
const LAST_PRIORITY = 4095;

/** One port of one address, open to one source. */
interface Opening {
  name: string;
  shared: boolean;
  protocol: string;
  port: number;
  source: string;
  destination: string;
}

/**
 * Closes what a Service is about to give up. This comes before the address is released: a shared rule knows Services
 * only by address, so after a crash nobody could tell any more whose entry it was.
 */
export const closeOldAddresses: Stage = eachService(function* (goal, context, goals) {
  const [group] = context.world.all("securityGroup");
  if (!group) return;
  const kept = isEnsure(goal) ? wantedAddresses(goal, context) : [];
  const lost = heldAddresses(goal, context).filter((address) => !kept.some((other) => sameAddress(address, other)));
  const rules = rulesIn(group).filter((rule) => isEnsure(goal) || !owns(goal, rule));
  const securityRules = withoutAddresses(rules, lost, { goal, goals, context, isGivenUp: true });
  const edited = withChildren(group, { securityRules });
  if (edited !== group) yield put("securityGroup", edited, goal);
});

export const openWantedPorts: Stage = eachEnsured(function* (goal, context, goals) {
  const { settings, world } = context;
  const openings = openingsOf(goal, context);
  const [group] = world.all("securityGroup");
  if (!group) {
    if (goal.wants.stacks.every((stack) => stack.sources.length === 0)) return;
    throw new AzureError(
      "NotFound",
      settings.securityGroupName
        ? `Resource group ${settings.securityGroupResourceGroup} has no security group named ${settings.securityGroupName}`
        : "The Service needs security rules, and the config key securityGroupName is not set",
    );
  }
  const wanted = new Set(openings.map((opening) => opening.name.toLowerCase()));
  const isWanted = (rule: SecurityRule) => wanted.has(rule.name!.toLowerCase());
  const current = rulesIn(group).filter((rule) => !owns(goal, rule) || isWanted(rule));
  const pruned = withoutAddresses(current, wantedAddresses(goal, context), { goal, goals, context, except: isWanted });
  const securityRules = openings.reduce(withOpening, pruned);
  yield put("securityGroup", withTags(withChildren(group, { securityRules }), configuredTags(settings)), goal);
});

/** An address that Azure has not assigned yet gets no rule: one for any destination would expose the nodes. */
function openingsOf(goal: EnsureGoal, context: PlanContext): Opening[] {
  return goal.wants.stacks.flatMap((stack) => {
    const address = wantedAddress(goal, stack, context);
    if (address === undefined) return [];
    return goal.wants.listeners.flatMap((listener) => {
      const { floats, port } = deliveryOf(goal, stack, listener);
      const shared = goal.wants.sharedSecurityRules && floats;
      // Azure lets no rule mix IP families, so single-stack IPv6 Services share with the dual-stack ones.
      const suffix = shared && stack.family === "IPv6" ? "-IPv6" : stack.suffix;
      return stack.sources.map((source) => ({
        name: securityRuleName(shared ? "shared" : goal.prefix, listener, source, suffix),
        shared,
        protocol: listener.protocol === "TCP" ? "Tcp" : "Udp",
        port,
        source,
        destination: floats ? address : "*",
      }));
    });
  });
}

function withOpening(rules: SecurityRule[], { name, shared, protocol, port, source, destination }: Opening) {
  const existing = named(rules, name);
  const listed = existing ? destinationsOf(existing) : [];
  const isListed = listed.some((address) => sameAddress(address, destination));
  return withChild(rules, name, {
    protocol,
    access: "Allow",
    direction: "Inbound",
    priority: existing?.properties?.priority ?? freePriority(rules),
    sourcePortRange: "*",
    sourceAddressPrefix: source,
    sourceAddressPrefixes: undefined,
    destinationPortRange: String(port),
    destinationPortRanges: undefined,
    destinationAddressPrefix: shared ? undefined : destination,
    destinationAddressPrefixes: !shared ? undefined : isListed ? listed : [...listed, destination],
  });
}

function freePriority(rules: SecurityRule[]): number {
  const taken = new Set(rules.map((rule) => rule.properties?.priority));
  for (let priority = FIRST_PRIORITY; priority <= LAST_PRIORITY; priority++) if (!taken.has(priority)) return priority;
  const range = `from ${FIRST_PRIORITY} to ${LAST_PRIORITY}`;
  throw new AzureError("LimitExceeded", `The security group has no free priority ${range}`);
}

function wantedAddresses(goal: EnsureGoal, context: PlanContext): string[] {
  return goal.wants.stacks.flatMap((stack) => wantedAddress(goal, stack, context) ?? []);
}

/** If someone has removed the frontends by hand, the Service's status still tells what their addresses were. */
function heldAddresses(goal: Goal, { world }: PlanContext): string[] {
  const frontends = world.all("loadBalancer").flatMap((loadBalancer) => heldFrontends(loadBalancer, goal));
  if (frontends.length > 0) return frontends.flatMap((frontend) => addressOf(frontend, world) ?? []);
  return (goal.service.status?.loadBalancer?.ingress ?? []).flatMap(({ ip }) => ip ?? []);
}

function rulesIn(group: SecurityGroup): SecurityRule[] {
  return group.properties?.securityRules ?? [];
}
