/** The security rules as they should be for one Service. */
import type { SecurityRule } from "../../arm/network_resources.ts";
import { canonicalAddress, familyOf } from "../../ip/addresses.ts";
import type { Notice } from "../goal/annotations.ts";
import type { Goal } from "../goal/goal.ts";
import { owns } from "../plan/names.ts";
import type { Cleanup } from "./cleanup.ts";
import {
  destinationsOf,
  isDeny,
  isInTreeShared,
  isManaged,
  portsOf,
  ruleName,
  ruleProtocol,
  sourcesOf,
} from "./format.ts";
import { keepAheadOfDenyRules } from "./priorities.ts";
import { RuleSet } from "./rule_set.ts";
import { includes } from "./usage.ts";
import type { Wanted } from "./wanted.ts";

/** Whether the Service's load-balancing rules are still to be written in this pass, or already have been. */
export type Phase = "before" | "after";

export interface ReconcileOptions {
  goal: Goal;
  wanted: Wanted;
  cleanup: Cleanup;
  phase: Phase;
}

/** Removes what the Service no longer wants and adds what it does, so that one write swaps the two. */
export function reconcileRules(
  existing: readonly SecurityRule[],
  options: ReconcileOptions,
): { rules: SecurityRule[]; notices: Notice[] } {
  const { goal, wanted, phase } = options;
  const draft = new RuleSet(existing);
  const allowRules = existing.filter((rule) => !isDeny(rule) && (isManaged(rule) || isInTreeShared(rule)));
  const { postponed, notices } = liftDenials(draft, existing, allowRules, options);
  for (const address of wanted.destinations) {
    if (servesDroppedFamily(address, options)) postponed.add(address);
  }

  const replaced: SecurityRule[] = [];
  for (const rule of existing.filter((rule) => owns(goal, rule))) {
    const addresses = destinationsOf(rule).filter((address) => familyOf(address));
    const isInUse = addresses.some((address) => portsOf(rule).some((port) => isOldPath(rule, address, port, options)));
    if (phase === "before" && isInUse) continue;
    draft.delete(rule);
    replaced.push(rule);
  }
  for (const rule of allowRules) {
    const hasLost = closeUnusedPorts(draft, rule, postponed, options);
    if (hasLost && isInTreeShared(rule)) replaced.push(rule);
  }
  for (const { spec, destinations } of wanted.rules) {
    draft.add(spec, destinations.filter((address) => !postponed.has(address)));
  }

  const rules = draft.toRules();
  if (replaced.length === 0) return { rules, notices };
  const names = new Set(wanted.rules.filter(({ spec }) => spec.access === "Allow").map(({ spec }) => ruleName(spec)));
  return { rules: keepAheadOfDenyRules(rules, replaced, ({ name = "" }) => names.has(name)), notices };
}

/**
 * Takes addresses out of the deny rule. That admits the virtual network to every port, so it waits until the ports that
 * are not wanted have left the load balancer. Until then an address is `postponed`, and keeps its allow rules too.
 */
function liftDenials(
  draft: RuleSet,
  existing: readonly SecurityRule[],
  allowRules: readonly SecurityRule[],
  { wanted, cleanup, phase }: ReconcileOptions,
): { postponed: Set<string>; notices: Notice[] } {
  const postponed = new Set<string>();
  const notices: Notice[] = [];
  for (const rule of existing.filter((rule) => isManaged(rule) && isDeny(rule))) {
    for (const address of destinationsOf(rule).map(canonicalAddress)) {
      const isWanted = wanted.destinations.has(address);
      if (!cleanup.concerns(address) || (isWanted && wanted.denyOthers)) continue;
      if (cleanup.isDeniedForOthers(address, allowRules)) {
        if (isWanted) notices.push(deniedForOthers(rule));
      } else if (!isExposedWithoutDenial(address, { wanted, cleanup, phase })) {
        draft.remove(rule, address);
      } else if (isWanted) {
        postponed.add(address);
      }
    }
  }
  return { postponed, notices };
}

/** Nodes are opened in both families. In one that the Service has dropped, that must wait until its rules are gone. */
function servesDroppedFamily(address: string, { goal, cleanup }: ReconcileOptions): boolean {
  const family = familyOf(address);
  if (!family || goal.wants?.stacks.some((stack) => stack.family === family)) return false;
  return cleanup.deliveries(address).some(({ frontend }) => familyOf(frontend?.address ?? "") === family);
}

/** Whether traffic that the Service has given up still arrives at the address. */
function isExposedWithoutDenial(address: string, { wanted, cleanup, phase }: Omit<ReconcileOptions, "goal">): boolean {
  return cleanup.deliveries(address).some(({ frontend }) =>
    phase === "before" || !wanted.frontends.includes(frontend?.address ?? "")
  );
}

/** An address that keeps only some of a rule's ports moves to the rule for those. Tells whether any address left. */
function closeUnusedPorts(
  draft: RuleSet,
  rule: SecurityRule,
  postponed: ReadonlySet<string>,
  options: ReconcileOptions,
): boolean {
  const { cleanup, phase } = options;
  const ports = portsOf(rule);
  // The provider writes single ports. A range is a person's edit, and what it is for cannot be known.
  if (!ports.every((port) => /^\d+$/.test(port))) return false;
  let hasLost = false;
  for (const address of destinationsOf(rule).map(canonicalAddress)) {
    if (!cleanup.concerns(address) || postponed.has(address)) continue;
    const kept = ports.filter((port) =>
      cleanup.isNeededByOthers(rule, address, port) || (phase === "before" && isOldPath(rule, address, port, options))
    );
    if (kept.length === ports.length) continue;
    draft.remove(rule, address);
    hasLost = true;
    const family = familyOf(address);
    if (kept.length === 0 || !family) continue;
    const protocol = ruleProtocol(rule.properties?.protocol);
    draft.add({ access: "Allow", family, protocol, sources: sourcesOf(rule), ports: kept }, [address]);
  }
  return hasLost;
}

/** Whether a wanted port is delivered here until its load-balancing rule changes its floating IP or node port. */
function isOldPath(rule: SecurityRule, address: string, port: string, options: ReconcileOptions): boolean {
  const { goal, wanted, cleanup } = options;
  const protocol = ruleProtocol(rule.properties?.protocol);
  if (wanted.destinations.has(address) && wanted.ports.get(protocol)?.includes(port)) return false;
  const isWantedPort = (frontendPort: string) =>
    goal.wants?.ports.some((one) => ruleProtocol(one.protocol) === protocol && String(one.port) === frontendPort);
  return cleanup.deliveries(address).some((use) =>
    includes(use, protocol, port) && use.frontend && wanted.frontends.includes(use.frontend.address ?? "") &&
    isWantedPort(use.frontend.port)
  );
}

function deniedForOthers(rule: SecurityRule): Notice {
  return {
    reason: "SharedDenyRule",
    message: `Security rule ${rule.name} also applies to this Service: another that shares its destination may need it`,
  };
}
