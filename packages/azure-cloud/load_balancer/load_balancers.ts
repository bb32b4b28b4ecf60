/**
 * The load balancers of one provider. The work is in three layers:
 *
 * - `goal/` reads a Service and its annotations into a checked goal;
 * - `plan/` works out the writes from goals and a picture of Azure, with no I/O (start at `planner.ts`);
 * - `run/` takes that picture and sends the writes (start at `run/pass.ts`).
 */
import { parseResourceId } from "../arm/resource_id.ts";
import type { Node } from "../nodes/node.ts";
import type { CloudContext } from "../provider/context.ts";
import { AzureError } from "../runtime/error.ts";
import { type CallOptions, withDeadline } from "../runtime/waiting.ts";
import type { LoadBalancerPlan, LoadBalancers, PlannedChange, PlanOptions } from "./api.ts";
import type { Notice } from "./goal/annotations.ts";
import { deleteGoal, ensureGoal, type Goal, isEnsure, prefixOf } from "./goal/goal.ts";
import { internalAddresses, standingOf } from "./plan/eligibility.ts";
import type { Write } from "./planner.ts";
import { Batcher } from "./run/batcher.ts";
import type { Session } from "./run/calls.ts";
import type { MachineObserver } from "./run/observe_machines.ts";
import type { PassOptions, Result } from "./run/pass.ts";
import type { LoadBalancerStatus, Service } from "./service.ts";
import type { Settings } from "./settings.ts";

interface Job {
  key: string;
  goal: Goal;
  nodes: readonly Node[];
  isUpdate: boolean;
}

export class AzureLoadBalancers implements LoadBalancers {
  readonly #context: CloudContext;
  readonly #settings: Settings;
  #machines: MachineObserver | undefined;
  /** The prefixes of the Services that were last ensured with success. Knowing them saves a read, nothing more. */
  readonly #settled = new Set<string>();
  readonly #batcher = new Batcher<Job, Result>((jobs, signal) => this.#reconcile(jobs, signal));

  constructor(context: CloudContext) {
    this.#context = context;
    this.#settings = {
      ...context.config,
      clusterName: context.clusterName,
      networkSubscriptionId: context.clients.loadBalancers.subscriptionId,
      isAzureStack: context.environment.isAzureStack,
    };
  }

  name(service: Service): string {
    return prefixOf(service);
  }

  nodeKey(node: Node): string {
    const { metadata, spec } = node;
    return [standingOf(node, this.#settings), metadata?.uid, spec?.providerID, ...internalAddresses(node)].join(" ");
  }

  get(service: Service, options: CallOptions = {}): Promise<LoadBalancerStatus | undefined> {
    return this.#call("get a load balancer", options, async (signal) => {
      const goal = deleteGoal(service, this.#settings);
      const { NetworkObserver, currentStatus } = await import("./run/mod.ts");
      const world = await new NetworkObserver(this.#session(signal), [goal], () => {}).addresses([]);
      return currentStatus(goal, world, this.#settings);
    });
  }

  async ensure(service: Service, nodes: readonly Node[], options: CallOptions = {}): Promise<LoadBalancerStatus> {
    return (await this.#submit("ensure", ensureGoal(service, this.#settings), nodes, options))!;
  }

  async update(service: Service, nodes: readonly Node[], options: CallOptions = {}) {
    if (service.metadata?.deletionTimestamp) return undefined;
    return await this.#submit("update", ensureGoal(service, this.#settings), nodes, options);
  }

  async delete(service: Service, options: CallOptions = {}): Promise<void> {
    await this.#submit("delete", deleteGoal(service, this.#settings), [], options);
  }

  plan(services: Service | readonly Service[], nodes: readonly Node[], options: PlanOptions = {}) {
    return this.#call("plan a load balancer", options, async (signal): Promise<LoadBalancerPlan> => {
      const goals = [services].flat().map((service) => this.#goalToPlan(service, options));
      // With machines of its own, a plan hands out no object that a later pass relies on.
      const { MachineObserver } = await import("./run/mod.ts");
      const pass = await this.#pass(signal, options.delete ? [] : nodes, new MachineObserver());
      const { plan } = await pass.dryRun(goals);
      for (const [goal, result] of pass.results) if ("error" in result) throw refusal(goal, result.error);
      const warnings = noticesOf(goals, plan.notices).map(({ goal, ...notice }) => ({ service: goal.key, ...notice }));
      return { changes: plan.writes.map(describe), warnings };
    });
  }

  #goalToPlan(service: Service, options: PlanOptions): Goal {
    const goal = deleteGoal(service, this.#settings);
    try {
      return options.delete ? goal : ensureGoal(service, this.#settings);
    } catch (error) {
      throw refusal(goal, error);
    }
  }

  #submit(verb: "ensure" | "update" | "delete", goal: Goal, nodes: readonly Node[], options: CallOptions) {
    return this.#call(`${verb} the load balancer of ${goal.key}`, options, async (signal) => {
      const result = await this.#batcher.submit({ key: goal.key, goal, nodes, isUpdate: verb === "update" }, signal);
      if ("error" in result) throw result.error;
      return result.status;
    });
  }

  async #reconcile(jobs: Job[], signal: AbortSignal): Promise<Result[]> {
    const goals = jobs.map(({ goal }) => goal);
    const newestNodes = jobs.filter(({ goal }) => isEnsure(goal)).at(-1)?.nodes ?? [];
    const updates = jobs.filter(({ isUpdate }) => isUpdate).map(({ goal }) => goal);
    const settled = goals.filter((goal) => this.#settled.delete(goal.prefix));
    const { MachineObserver } = await import("./run/mod.ts");
    this.#machines ??= new MachineObserver();
    const pass = await this.#pass(signal, newestNodes, this.#machines, { updates, settled });
    await pass.run(goals);
    for (const [goal, result] of pass.results) if ("status" in result && result.status) this.#settled.add(goal.prefix);
    for (const { goal, reason, message } of noticesOf(goals, pass.notices)) {
      const { name = "", namespace = "default", uid } = goal.service.metadata ?? {};
      const involvedObject = { apiVersion: "v1", kind: "Service", name, namespace, uid };
      this.#context.events.record({ involvedObject, type: "Warning", reason, message });
    }
    return goals.map((goal) => pass.results.get(goal)!);
  }

  async #pass(signal: AbortSignal, nodes: readonly Node[], machines: MachineObserver, options?: PassOptions) {
    const { Pass } = await import("./run/mod.ts");
    const isExcluded = (name: string) => nodes.length > 0 && this.#context.nodes.isExcludedFromLoadBalancers(name);
    return new Pass(this.#session(signal), { nodes, machines, isExcluded }, options);
  }

  #session(signal: AbortSignal): Session {
    const { clients, clock, random } = this.#context;
    return { clients, clock, random, settings: this.#settings, signal };
  }

  #call<T>(action: string, options: CallOptions, task: (signal: AbortSignal) => Promise<T>): Promise<T> {
    return withDeadline(action, options, task, this.#context.closing);
  }
}

/** What reading the Services turned up, and then the pass, each thing once. */
function noticesOf(goals: readonly Goal[], found: (Notice & { goal: Goal })[]): (Notice & { goal: Goal })[] {
  const all = [...goals.flatMap((goal) => goal.notices.map((notice) => ({ ...notice, goal }))), ...found];
  return [...new Map(all.map((notice) => [`${notice.goal.key} ${notice.message}`, notice])).values()];
}

function describe({ id, before, after, goals }: Write): PlannedChange {
  const action = !after ? "delete" : before ? "update" : "create";
  return { action, type: parseResourceId(id)!.type, id, services: goals.map(({ key }) => key), before, after };
}

/** A plan can be for many Services, so its error says which. */
function refusal(goal: Goal, error: unknown): unknown {
  if (!(error instanceof AzureError)) return error;
  return new AzureError(error.reason, `Cannot plan Service ${goal.key}: ${error.message}`, { ...error, cause: error });
}
