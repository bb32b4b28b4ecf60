/** The frontends that a Service should have, and what a new one looks like. */
import type { FrontendIpConfiguration, LoadBalancer } from "../../arm/network_resources.ts";
import { lastSegment } from "../../arm/resource_id.ts";
import { AzureError } from "../../errors.ts";
import { familyOf, sameAddress } from "../../ip/addresses.ts";
import { rangeContains } from "../../ip/cidr.ts";
import type { EnsureGoal } from "../goal/goal.ts";
import type { Stack } from "../goal/stacks.ts";
import { named } from "./edits.ts";
import { findFrontend, frontendsOf, servingFrontends, withoutSpareFrontends } from "./frontends.ts";
import { frontendName, owns } from "./names.ts";
import { choosePublicIp } from "./public_ip_choice.ts";
import type { PlanContext } from "./stage.ts";

type Frontend = FrontendIpConfiguration;

/** The load balancer's frontends as they should be, and the name of the one for each of the Service's stacks. */
export function planFrontends(loadBalancer: LoadBalancer, goal: EnsureGoal, context: PlanContext) {
  const found = goal.wants.stacks.map((stack) => findFrontend(loadBalancer, goal, stack, context));
  const frontends = withoutSpareFrontends(loadBalancer, goal, found);
  const replaced = frontendsOf(loadBalancer).find((frontend) => owns(goal, frontend) && !frontends.includes(frontend));
  const zones = replaced ? replaced.zones ?? [] : [...context.zones];
  const names = new Map<Stack, string>();
  for (const [index, stack] of goal.wants.stacks.entries()) {
    const existing = found[index];
    const name = existing?.name ?? freeName(frontends, goal, stack);
    names.set(stack, name);
    if (existing) continue;
    if (goal.wants.subnet) {
      const properties = internalProperties(goal, stack, goal.wants.subnet.id, context);
      frontends.push({ name, ...zones.length > 0 && { zones }, properties });
    } else {
      frontends.push({ name, properties: { publicIPAddress: { id: choosePublicIp(goal, stack, context).id ?? "" } } });
    }
  }
  return { frontends, names };
}

/** The usual name is taken if the Service has left a frontend to others, or has gained an IP family. */
function freeName(frontends: Frontend[], goal: EnsureGoal, stack: Stack): string {
  for (let count = 1;; count++) {
    const name = frontendName(goal, count === 1 ? stack.suffix : `-${count}${stack.suffix}`);
    if (!named(frontends, name)) return name;
  }
}

function internalProperties(goal: EnsureGoal, stack: Stack, subnetId: string, context: PlanContext) {
  const ranges = rangesOf(subnetId, context);
  const isInSubnet = (address: string) => ranges.some((range) => rangeContains(range, address));
  if (stack.address && ranges.length > 0 && !isInSubnet(stack.address)) {
    const subnet = `${lastSegment(subnetId)} (${ranges.join(", ")})`;
    throw new AzureError("Invalid", `The address ${stack.address} is outside subnet ${subnet}`);
  }
  const address = stack.address ?? formerAddresses(goal, stack, context).find(isInSubnet);
  return {
    subnet: { id: subnetId },
    privateIPAllocationMethod: address ? "Static" : "Dynamic",
    ...address && { privateIPAddress: address },
    ...stack.family === "IPv6" && { privateIPAddressVersion: "IPv6" },
  };
}

/** The addresses that clients know the Service by, and that no frontend has now. */
function formerAddresses(goal: EnsureGoal, stack: Stack, { observed, world }: PlanContext): string[] {
  const addressOf = (frontend: Frontend) => frontend.properties?.privateIPAddress ?? [];
  const held = observed.all("loadBalancer").flatMap((one) => servingFrontends(one, goal)).flatMap(addressOf);
  const reported = (goal.service.status?.loadBalancer?.ingress ?? []).flatMap(({ ip }) => ip ?? []);
  const taken = [...world.all("loadBalancer").flatMap(frontendsOf).flatMap(addressOf), ...goal.wants.additionalIps];
  return [...held, ...reported]
    .filter((address) => familyOf(address) === stack.family && !taken.some((other) => sameAddress(address, other)));
}

function rangesOf(subnetId: string, { world, settings }: PlanContext): string[] {
  const subnet = world.get("subnet", subnetId);
  if (subnet) return [subnet.properties?.addressPrefix ?? [], subnet.properties?.addressPrefixes ?? []].flat();
  throw new AzureError("NotFound", `Virtual network ${settings.vnetName} has no subnet named ${lastSegment(subnetId)}`);
}
