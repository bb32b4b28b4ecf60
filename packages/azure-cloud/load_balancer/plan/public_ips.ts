/** The stages that create, tag and delete public IPs. */
import type { PublicIpAddress } from "../../arm/network_resources.ts";
import { parseResourceId, sameName, TYPES } from "../../arm/resource_id.ts";
import { configuredTags, mergeTags } from "../../config/tags.ts";
import { AzureError } from "../../runtime/error.ts";
import type { EnsureGoal, Goal } from "../goal/goal.ts";
import type { Stack } from "../goal/stacks.ts";
import { type Settings, skuName } from "../settings.ts";
import { withProperties, withTags } from "./edits.ts";
import { frontendsOf } from "./frontends.ts";
import { choosePublicIp, chosenPublicIps, hasOtherIpTags, isOfFamily } from "./public_ip_choice.ts";
import {
  isOfAnotherCluster,
  isReservedTag,
  isUsedBy,
  labelHolder,
  usersOf,
  withLabelHolder,
  withUsers,
} from "./public_ip_tags.ts";
import { eachEnsured, eachService, type PlanContext, put, remove, type Stage, warn } from "./stage.ts";

/** A DNS label is unique in its region, so it must leave the Service's old public IP before the new one can have it. */
export const freeDnsLabels: Stage = eachEnsured(function* (goal, context) {
  if (!goal.wants.dnsLabel) return;
  for (const ip of unwantedPublicIps(goal, context)) {
    if (holdsLabel(ip, goal, context.settings) && sameName(labelOf(ip), goal.wants.dnsLabel)) {
      yield put("publicIp", withLabel(ip, undefined, undefined), goal);
    }
  }
});

export const claimPublicIps: Stage = eachEnsured(function* (goal, context) {
  if (goal.wants.internal) return;
  for (const stack of goal.wants.stacks) {
    const ip = choosePublicIp(goal, stack, context);
    checkFit(ip, stack, context.settings);
    if (hasOtherIpTags(ip, goal)) {
      const message = `Public IP ${ip.name} keeps its IP tags: it is shared, or was asked for by name or address`;
      yield warn("IgnoredAnnotation", message, goal);
    }
    yield put("publicIp", withWantedLabel(withUser(ip, goal, context.settings), goal), goal);
  }
});

/** Takes the Service off the public IPs that it no longer wants, and deletes a managed one that nobody is left on. */
export const releasePublicIps: Stage = eachService(function* (goal, context) {
  const { settings } = context;
  for (const ip of unwantedPublicIps(goal, context)) {
    const released = withoutClaimToLabel(ip, goal, settings);
    const others = usersOf(ip, settings).filter((user) => !sameName(user, goal.key));
    if (!isUsedBy(ip, goal, settings)) {
      if (released !== ip) yield put("publicIp", released, goal);
    } else if (others.length > 0) {
      yield put("publicIp", withUsers(released, others), goal);
    } else if (isAttached(ip, context)) {
      yield warn("DeletePublicIPAddress", `Public IP ${ip.name} is not deleted: it is still in use`, goal);
    } else {
      yield remove("publicIp", ip, goal);
    }
  }
});

function unwantedPublicIps(goal: Goal, context: PlanContext): PublicIpAddress[] {
  const wanted = chosenPublicIps(goal, context);
  const key = goal.key.toLowerCase();
  const mentionsService = (ip: PublicIpAddress) =>
    Object.values(ip.tags ?? {}).some((value) => value?.toLowerCase().includes(key));
  return context.world.all("publicIp").filter((ip) => mentionsService(ip) && !wanted.includes(ip));
}

function checkFit(ip: PublicIpAddress, stack: Stack, settings: Settings): void {
  if (!isOfFamily(ip, stack)) throw new AzureError("Invalid", `Public IP ${ip.name} is not ${stack.family}`);
  const sku = ip.sku?.name ?? "Basic";
  if (!sameName(sku, skuName(settings))) {
    throw new AzureError("Invalid", `Public IP ${ip.name} has the SKU ${sku}, expected ${skuName(settings)}`);
  }
}

/** Lists the Service on a managed public IP, and tags it. A user's public IP stays as it is. */
function withUser(ip: PublicIpAddress, goal: EnsureGoal, settings: Settings): PublicIpAddress {
  const users = usersOf(ip, settings);
  if (users.length === 0) return ip;
  const listed = isUsedBy(ip, goal, settings) ? ip : withUsers(ip, [...users, goal.key]);
  const wanted = Object.entries(mergeTags(configuredTags(settings), goal.wants.publicIpTags).tags);
  // Only the first user overwrites values. Two that disagree would otherwise undo each other for ever.
  const maySet = (key: string) =>
    sameName(users[0], goal.key) || !Object.keys(ip.tags ?? {}).some((existing) => sameName(existing, key));
  return withTags(listed, Object.fromEntries(wanted.filter(([key]) => !isReservedTag(key) && maySet(key))));
}

function withWantedLabel(ip: PublicIpAddress, goal: EnsureGoal): PublicIpAddress {
  const wanted = goal.wants.dnsLabel;
  if (wanted === undefined) return ip;
  const holder = labelHolder(ip);
  if (holder !== undefined && !sameName(holder, goal.key)) {
    throw new AzureError("Conflict", `The DNS label of public IP ${ip.name} belongs to Service ${holder}`);
  }
  if (wanted === "") return withLabel(ip, undefined, undefined);
  if (holder === undefined && labelOf(ip) && !sameName(labelOf(ip), wanted)) {
    throw new AzureError("Conflict", `Public IP ${ip.name} already has the DNS label ${labelOf(ip)}`);
  }
  return withLabel(ip, wanted, goal.key);
}

/** On a user's public IP the label itself stays: it may have been there first, and a name given up can be taken. */
function withoutClaimToLabel(ip: PublicIpAddress, goal: Goal, settings: Settings): PublicIpAddress {
  if (!holdsLabel(ip, goal, settings)) return ip;
  return isUsedBy(ip, goal, settings) ? withLabel(ip, undefined, undefined) : withLabelHolder(ip, undefined);
}

function withLabel(ip: PublicIpAddress, label: string | undefined, holder: string | undefined): PublicIpAddress {
  if ((labelOf(ip) ?? "").toLowerCase() === (label ?? "")) return withLabelHolder(ip, holder);
  const { fqdn: _derived, ...rest } = ip.properties?.dnsSettings ?? {};
  const dnsSettings = label ? { ...rest, domainNameLabel: label } : undefined;
  return withLabelHolder(withProperties(ip, { dnsSettings }), holder);
}

function labelOf(ip: PublicIpAddress): string | undefined {
  return ip.properties?.dnsSettings?.domainNameLabel;
}

function holdsLabel(ip: PublicIpAddress, goal: Goal, settings: Settings): boolean {
  return sameName(labelHolder(ip), goal.key) && !isOfAnotherCluster(ip, settings);
}

/** For load balancers in view, the world is asked: `ipConfiguration` does not know what earlier stages planned. */
function isAttached(ip: PublicIpAddress, { world, settings }: PlanContext): boolean {
  const holder = ip.properties?.ipConfiguration?.id;
  const frontend = parseResourceId(holder ?? "", `${TYPES.loadBalancer}/frontendIPConfigurations`);
  const isInView = sameName(frontend?.resourceGroup, settings.loadBalancerResourceGroup);
  return (holder !== undefined && !isInView) || Boolean(ip.properties?.natGateway) ||
    world.all("loadBalancer").flatMap(frontendsOf).some(({ properties }) =>
      sameName(properties?.publicIPAddress?.id, ip.id)
    );
}
