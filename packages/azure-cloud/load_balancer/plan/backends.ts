/** The nodes that a Service's traffic is sent to. */
import { canonicalAddress, familyOf } from "../../runtime/addresses.ts";
import type { EnsureGoal } from "../goal/goal.ts";
import type { Stack } from "../goal/stacks.ts";
import { internalAddresses, standingOf } from "./eligibility.ts";
import type { PlanContext } from "./stage.ts";

/** The internal addresses, in the stack's family, of the nodes in the Service's pool. */
export function backendAddresses(_goal: EnsureGoal, stack: Stack, { nodes, settings }: PlanContext): string[] {
  const members = [...nodes.values()].filter((node) => standingOf(node, settings) === "in");
  return members.flatMap(internalAddresses).filter((ip) => familyOf(ip) === stack.family).map(canonicalAddress);
}
