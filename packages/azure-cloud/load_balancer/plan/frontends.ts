/** Which frontends a Service has, and which it should have. A frontend is known by its address, not by its name. */
import type { FrontendIpConfiguration, LoadBalancer, LoadBalancingRule } from "../../arm/network_resources.ts";
import { lastSegment, sameName } from "../../arm/resource_id.ts";
import { sameAddress } from "../../runtime/addresses.ts";
import { rangeContains } from "../../runtime/cidr.ts";
import { AzureError } from "../../runtime/error.ts";
import type { EnsureGoal, Goal } from "../goal/goal.ts";
import type { Stack } from "../goal/stacks.ts";
import { named, pointsTo, withChild } from "./edits.ts";
import { frontendName, isMadeByAService, ownerOf, owns } from "./names.ts";
import { choosePublicIp } from "./public_ip_choice.ts";
import type { PlanContext } from "./stage.ts";
import type { World } from "./world.ts";

type Frontend = FrontendIpConfiguration;

export function frontendsOf(loadBalancer: LoadBalancer): Frontend[] {
  return loadBalancer.properties?.frontendIPConfigurations ?? [];
}

export function rulesOf(loadBalancer: LoadBalancer): LoadBalancingRule[] {
  return loadBalancer.properties?.loadBalancingRules ?? [];
}

export function addressOf({ properties }: Frontend, world: World): string | undefined {
  const publicIpId = properties?.publicIPAddress?.id;
  return publicIpId ? world.get("publicIp", publicIpId)?.properties?.ipAddress : properties?.privateIPAddress;
}

/** The frontends that the Service made, and those that it shares. */
export function heldFrontends(loadBalancer: LoadBalancer, goal: Goal): Frontend[] {
  const used = usedFrontends(loadBalancer, goal);
  return frontendsOf(loadBalancer).filter((frontend) => owns(goal, frontend) || used.includes(frontend));
}

/** As {@linkcode heldFrontends}, less those that the Service made and then left to others. */
export function servingFrontends(loadBalancer: LoadBalancer, goal: Goal): Frontend[] {
  const used = usedFrontends(loadBalancer, goal);
  if (used.length > 0) return used;
  return heldFrontends(loadBalancer, goal).filter((frontend) => !isUsedByOthers(loadBalancer, frontend, goal));
}

/** The frontend, whoever made it, that already has the address that the Service wants. */
export function findFrontend(loadBalancer: LoadBalancer, goal: EnsureGoal, stack: Stack, context: PlanContext) {
  const all = frontendsOf(loadBalancer);
  if (!goal.wants.subnet) {
    const { id } = choosePublicIp(goal, stack, context);
    return all.find(({ properties }) => sameName(properties?.publicIPAddress?.id, id));
  }
  if (stack.address) return all.find(({ properties }) => sameAddress(properties?.privateIPAddress, stack.address));
  return [...usedFrontends(loadBalancer, goal), ...all].find((frontend) =>
    owns(goal, frontend) && sameName(frontend.properties?.subnet?.id, goal.wants.subnet?.id) &&
    sameName(frontend.properties?.privateIPAddressVersion ?? "IPv4", stack.family)
  );
}

/** The load balancer's frontends as they should be, and the name of the one for each of the Service's stacks. */
export function planFrontends(loadBalancer: LoadBalancer, goal: EnsureGoal, context: PlanContext) {
  const found = goal.wants.stacks.map((stack) => findFrontend(loadBalancer, goal, stack, context));
  let frontends = withoutSpareFrontends(loadBalancer, goal, found);
  const names = new Map<Stack, string>();
  for (const [index, stack] of goal.wants.stacks.entries()) {
    const existing = found[index];
    const name = existing?.name ?? freeName(frontends, goal, stack);
    if (!existing) {
      frontends = withChild(frontends, name, newFrontend(goal, stack, context));
    } else if (goal.wants.internal && owns(goal, existing)) {
      if (stack.address) checkSubnet(goal, stack, context);
      // Whoever shares the frontend asked for its address, which must then stay fixed.
      if (stack.address || !isUsedByOthers(loadBalancer, existing, goal)) {
        frontends = withChild(frontends, name, { privateIPAllocationMethod: stack.address ? "Static" : "Dynamic" });
      }
    }
    names.set(stack, name);
  }
  return { frontends, names };
}

/** The last Service to leave a frontend removes it, unless a person made it or some other rule needs it. */
export function withoutSpareFrontends(loadBalancer: LoadBalancer, goal: Goal, keep: (Frontend | undefined)[] = []) {
  const spare = heldFrontends(loadBalancer, goal).filter((frontend) =>
    !keep.includes(frontend) && (owns(goal, frontend) || isMadeByAService(frontend)) &&
    !isUsedByOthers(loadBalancer, frontend, goal)
  );
  return frontendsOf(loadBalancer).filter((frontend) => !spare.includes(frontend));
}

/** For each load balancer, which is never changed in place: the frontends that each Service's rules point to. */
const USE = new WeakMap<LoadBalancer, Map<string, Frontend[]>>();

function indexUse(loadBalancer: LoadBalancer): Map<string, Frontend[]> {
  const users = new Map<string, Set<string>>();
  for (const rule of rulesOf(loadBalancer)) {
    const name = lastSegment(rule.properties?.frontendIPConfiguration?.id ?? "").toLowerCase();
    users.set(name, (users.get(name) ?? new Set<string>()).add(ownerOf(rule)));
  }
  const use = new Map<string, Frontend[]>();
  for (const frontend of frontendsOf(loadBalancer)) {
    for (const owner of users.get(frontend.name?.toLowerCase() ?? "") ?? []) {
      use.set(owner, [...use.get(owner) ?? [], frontend]);
    }
  }
  USE.set(loadBalancer, use);
  return use;
}

function usedFrontends(loadBalancer: LoadBalancer, goal: Goal): Frontend[] {
  return (USE.get(loadBalancer) ?? indexUse(loadBalancer)).get(goal.prefix.toLowerCase()) ?? [];
}

function isUsedByOthers(loadBalancer: LoadBalancer, frontend: Frontend, goal: Goal): boolean {
  const { inboundNatRules = [], inboundNatPools = [], outboundRules = [] } = loadBalancer.properties ?? {};
  const inbound = [
    ...rulesOf(loadBalancer).filter((rule) => !owns(goal, rule)),
    ...inboundNatRules,
    ...inboundNatPools,
  ];
  return [
    ...inbound.map((rule) => rule.properties?.frontendIPConfiguration),
    ...outboundRules.flatMap((rule) => rule.properties?.frontendIPConfigurations ?? []),
  ].some((reference) => pointsTo(reference, frontend));
}

/** The usual name is taken if the Service has left a frontend to others, or has gained an IP family. */
function freeName(frontends: Frontend[], goal: EnsureGoal, stack: Stack): string {
  for (let count = 1;; count++) {
    const name = frontendName(goal, count === 1 ? stack.suffix : `-${count}${stack.suffix}`);
    if (!named(frontends, name)) return name;
  }
}

function newFrontend(goal: EnsureGoal, stack: Stack, context: PlanContext) {
  if (!goal.wants.subnet) return { publicIPAddress: { id: choosePublicIp(goal, stack, context).id! } };
  checkSubnet(goal, stack, context);
  return {
    subnet: { id: goal.wants.subnet.id },
    privateIPAllocationMethod: stack.address ? "Static" : "Dynamic",
    privateIPAddress: stack.address,
    privateIPAddressVersion: stack.family === "IPv6" ? "IPv6" : undefined,
  };
}

function checkSubnet(goal: EnsureGoal, { address }: Stack, { world, settings }: PlanContext): void {
  const id = goal.wants.subnet!.id;
  const subnet = world.get("subnet", id);
  if (!subnet) {
    throw new AzureError("NotFound", `Virtual network ${settings.vnetName} has no subnet named ${lastSegment(id)}`);
  }
  const ranges = [subnet.properties?.addressPrefix ?? [], subnet.properties?.addressPrefixes ?? []].flat();
  if (address && ranges.length > 0 && !ranges.some((range) => rangeContains(range, address))) {
    throw new AzureError("Invalid", `The address ${address} is outside subnet ${subnet.name} (${ranges.join(", ")})`);
  }
}
