/** With multiple standard load balancers: which configuration a Service belongs to. */
import type { LoadBalancer } from "../../arm/network_resources.ts";
import { sameName } from "../../arm/resource_id.ts";
import type { StandardLoadBalancerConfig } from "../../config/config.ts";
import { matchesSelector } from "../../config/label_selector.ts";
import { AzureError } from "../../errors.ts";
import { quote } from "../goal/annotations.ts";
import type { EnsureGoal } from "../goal/goal.ts";
import { findFrontend, rulesOf, servingFrontends } from "./frontends.ts";
import { baseName, isClusterLoadBalancer, isInternal } from "./names.ts";
import type { PlanContext } from "./stage.ts";

/** The name of the configuration that should hold the Service, be it there already or not. */
export function chooseConfiguration(goal: EnsureGoal, context: PlanContext): string {
  const loadBalancers = context.world.all("loadBalancer");
  const ofKind = loadBalancers.filter((one) => isInternal(one) === goal.wants.internal);
  // A Service that changes between public and internal stays with its configuration.
  const current = [...ofKind, ...loadBalancers].find((one) => servingFrontends(one, goal).length > 0);
  const candidates = candidatesFor(goal, current, context).map(({ name }) => name);
  const candidateOf = (loadBalancer: LoadBalancer | undefined) => candidates.find((name) => isOf(name, loadBalancer));

  const holder = ofKind.find((one) => holdsPinnedAddress(one, goal, current, context));
  if (holder && !candidateOf(holder)) {
    const allowed = candidates.join(", ");
    throw new AzureError("Conflict", `The Service's address is on load balancer ${holder.name}, expected ${allowed}`);
  }
  const settled = candidateOf(holder ?? current);
  if (settled) return settled;

  const existing = ofKind.filter(candidateOf);
  const unused = candidates.find((name) => existing.some((one) => isOf(name, one) && rulesOf(one).length === 0));
  const absent = candidates.find((name) => !existing.some((one) => isOf(name, one)));
  return unused ?? absent ?? baseName(withFewestRules(existing).name ?? "");
}

/** The earliest on a tie. There must be one at least. */
export function withFewestRules(loadBalancers: readonly LoadBalancer[]): LoadBalancer {
  return loadBalancers.reduce((best, next) => rulesOf(next).length < rulesOf(best).length ? next : best);
}

/** Whether this is the configuration's public or internal load balancer. */
export function isOf(configuration: string, loadBalancer: LoadBalancer | undefined): boolean {
  return loadBalancer?.name !== undefined && sameName(baseName(loadBalancer.name), configuration);
}

/** A Service that is not placed yet is also tied to its own public IP, which another Service may have attached first. */
function holdsPinnedAddress(
  loadBalancer: LoadBalancer,
  goal: EnsureGoal,
  current: LoadBalancer | undefined,
  context: PlanContext,
): boolean {
  const isUnplaced = !current && !goal.wants.internal;
  const pinned = goal.wants.stacks.filter((stack) => isUnplaced || (stack.address ?? stack.publicIpName));
  return isClusterLoadBalancer(context.settings, loadBalancer) &&
    pinned.some((stack) => findFrontend(loadBalancer, goal, stack, context));
}

function candidatesFor(goal: EnsureGoal, current: LoadBalancer | undefined, context: PlanContext) {
  const all = context.settings.multipleStandardLoadBalancerConfigurations;
  const wanted = goal.wants.configurations;
  const named = all.filter(({ name }) => wanted.length === 0 || wanted.some((one) => sameName(one, name)));
  if (named.length === 0) {
    const message = `No load balancer configuration is named ${quote(wanted.join())}, expected one of ${namesOf(all)}`;
    throw new AzureError("Invalid", message);
  }
  const open = named.filter(({ name, allowServicePlacement = true }) => allowServicePlacement || isOf(name, current));
  const matching = open.filter((one) =>
    matchesSelector(one.serviceLabelSelector ?? {}, goal.service.metadata?.labels) &&
    matchesNamespace(one, goal, current, context)
  );
  if (matching.length === 0) {
    const why = "each is closed to new Services, or has a selector that does not match";
    throw new AzureError("Invalid", `None of the load balancers ${namesOf(named)} may take the Service: ${why}`);
  }
  const selecting = matching.filter((one) => one.serviceLabelSelector ?? one.serviceNamespaceSelector);
  return selecting.length > 0 ? selecting : matching;
}

function matchesNamespace(
  { name, serviceNamespaceSelector }: StandardLoadBalancerConfig,
  goal: EnsureGoal,
  current: LoadBalancer | undefined,
  { cluster }: PlanContext,
): boolean {
  if (!serviceNamespaceSelector) return true;
  const namespace = goal.service.metadata?.namespace || "default";
  const found = cluster?.namespaces.find(({ metadata }) => metadata?.name === namespace);
  if (found) return matchesSelector(serviceNamespaceSelector, found.metadata?.labels);
  // With the Namespace's labels unknown, a Service that has a place keeps it.
  if (current) return isOf(name, current);
  const problem = `Load balancer ${name} selects Namespaces by label`;
  if (!cluster) throw new AzureError("Invalid", `${problem}, which needs the cluster option of createCloud`);
  throw new AzureError("NotFound", `${problem}, and Namespace ${namespace} is not known`, { retriable: true });
}

function namesOf(configurations: readonly StandardLoadBalancerConfig[]): string {
  return configurations.map(({ name }) => name).join(", ");
}
