/** From the planner's writes, notices and failures to what `LoadBalancers.plan` gives. */
import { parseResourceId } from "../arm/resource_id.ts";
import { AzureError, messageOf } from "../errors.ts";
import type { LoadBalancerPlan, PlannedChange } from "./api.ts";
import type { Notice } from "./goal/annotations.ts";
import type { Goal } from "./goal/goal.ts";
import type { Plan, Write } from "./planner.ts";

/** Why a Service, known as `namespace/name`, cannot be planned. */
export type Refusal = { service: string; error: unknown };

type GoalNotice = Notice & { goal: Goal };

/** @throws The first refusal, unless `keepGoing` is set. */
export function describePlan(
  plan: Plan,
  goals: readonly Goal[],
  refusals: readonly Refusal[],
  keepGoing: boolean | undefined,
): LoadBalancerPlan {
  const [first] = refusals;
  if (first && !keepGoing) throw namingService(first);
  const changes = plan.writes.map(describeWrite);
  const warnings = noticesOf(goals, plan.notices).map(({ goal, ...notice }) => ({ service: goal.key, ...notice }));
  if (!keepGoing) return { changes, warnings };
  return { changes, warnings, errors: refusals.map(({ service, error }) => ({ service, message: messageOf(error) })) };
}

/** What reading the Services turned up, and then the pass, each thing once. */
export function noticesOf(goals: readonly Goal[], found: readonly GoalNotice[]): GoalNotice[] {
  const all = [...goals.flatMap((goal) => goal.notices.map((notice) => ({ ...notice, goal }))), ...found];
  return [...new Map(all.map((notice) => [`${notice.goal.key} ${notice.message}`, notice])).values()];
}

function describeWrite({ id, before, after, goals }: Write): PlannedChange {
  const type = parseResourceId(id)?.type ?? "";
  const change = { type, id, services: goals.map(({ key }) => key), before, after };
  if (!after) return { action: "delete", ...change };
  return { action: before ? "update" : "create", ...change };
}

/** A plan can be for many Services, so its error says which. */
function namingService({ service, error }: Refusal): unknown {
  if (!(error instanceof AzureError)) return error;
  return new AzureError(error.reason, `Cannot plan Service ${service}: ${error.message}`, { ...error, cause: error });
}
