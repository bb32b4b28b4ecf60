/** One pass over some Services: observe, plan, apply, and what to do when Azure says no. */
import {
  AzureError,
  hasErrorCode,
  hasReason,
  isPreconditionFailed,
  isRetriable,
  messageOf,
} from "../../runtime/error.ts";
import type { Notice } from "../goal/annotations.ts";
import { type Goal, isEnsure } from "../goal/goal.ts";
import { servingFrontends } from "../plan/frontends.ts";
import { isInternal } from "../plan/names.ts";
import { wantedAddress } from "../plan/placement.ts";
import { type Plan, planStage, stagesFor, type Write } from "../plan/plan.ts";
import type { Scene } from "../plan/stage.ts";
import type { World } from "../plan/world.ts";
import type { LoadBalancerStatus } from "../service.ts";
import { type Applied, apply } from "./apply.ts";
import type { Session } from "./calls.ts";
import { type Cluster, observeAndPlan } from "./observe.ts";
import { NetworkObserver } from "./observe_network.ts";

const MAX_ATTEMPTS = 6;

/** How a Service fared. One that was deleted, or skipped, has no status. */
export type Result = { status: LoadBalancerStatus | undefined } | { error: unknown };

export interface PassOptions {
  /** The Services to skip unless they have a frontend already. */
  updates?: readonly Goal[];
  /** The Services whose last pass is known to have finished, and so left no public IP behind. */
  settled?: readonly Goal[];
}

export class Pass {
  readonly results = new Map<Goal, Result>();
  readonly notices: (Notice & { goal: Goal })[] = [];
  readonly #session: Session;
  readonly #cluster: Cluster;
  readonly #updates: ReadonlySet<Goal>;
  readonly #settled: Set<Goal>;

  constructor(session: Session, cluster: Cluster, { updates, settled }: PassOptions = {}) {
    this.#session = session;
    this.#cluster = cluster;
    this.#updates = new Set(updates);
    this.#settled = new Set(settled);
  }

  /** Reads Azure and plans everything, so that a Service that cannot work fails before its first write. */
  async rehearse(goals: readonly Goal[]): Promise<{ network: NetworkObserver; scene: Scene; plan: Plan }> {
    const network = new NetworkObserver(this.#session, goals, (...failure) => this.#fail(...failure));
    const addresses = await network.addresses(goals.filter((goal) => !this.#settled.has(goal)));
    for (const goal of this.#open(goals).filter((goal) => this.#updates.has(goal))) {
      const isServed = addresses.all("loadBalancer").some((one) => servingFrontends(one, goal).length > 0);
      if (!isServed) this.results.set(goal, { status: undefined });
    }
    const world = await network.subnets(await network.securityGroup(addresses));
    const { scene, plan } = await observeAndPlan(this.#session, this.#cluster, this.#open(goals), world);
    plan.failures.forEach((error, goal) => this.#fail([goal], error));
    return { network, scene, plan };
  }

  /** Gives each Service a result. If Azure changes under an attempt, the next starts over from what is there. */
  async run(goals: readonly Goal[]): Promise<void> {
    const { clock, random, signal } = this.#session;
    for (let attempt = 1; this.#open(goals).length > 0; attempt++) {
      try {
        await this.#attempt(this.#open(goals), attempt < MAX_ATTEMPTS);
      } catch (error) {
        this.#fail(goals, error);
      }
      if (attempt > 1 && this.#open(goals).length > 0) await clock.sleep(random() * 100 * 2 ** attempt, signal);
    }
  }

  async #attempt(all: readonly Goal[], mayStartOver: boolean): Promise<void> {
    let { network, scene } = await this.rehearse(all);
    this.#settled.clear();
    for (const stage of stagesFor(this.#open(all), scene)) {
      const { writes, notices, failures } = planStage(stage, this.#open(all), scene);
      failures.forEach((error, goal) => this.#fail([goal], error));
      this.notices.push(...notices);
      const applied = await apply(this.#session, writes);
      if (await this.#handleFailures(applied, mayStartOver) === "startOver") return;
      scene = { ...scene, world: await refresh(network, scene.world.with(applied.results), writes) };
    }
    for (const goal of this.#open(all)) this.results.set(goal, resultOf(goal, scene));
  }

  async #handleFailures({ failures }: Applied, mayStartOver: boolean): Promise<"startOver" | "goOn"> {
    let next: "startOver" | "goOn" = "goOn";
    for (const { write, error } of failures) {
      const goals = this.#open(write.goals);
      if (hasErrorCode(error, "PublicIPAddressCannotBeDeleted")) {
        this.#notify(goals, eventReason(write), error);
      } else if (mayStartOver && isOutOfDate(error)) {
        next = "startOver";
      } else if (goals.length > 1 && mayBeOneServicesFault(write, error)) {
        await this.run(goals.slice(0, goals.length >> 1));
        await this.run(goals.slice(goals.length >> 1));
        next = "startOver";
      } else {
        this.#fail(goals, error, eventReason(write));
      }
    }
    return next;
  }

  #open(goals: readonly Goal[]): Goal[] {
    return goals.filter((goal) => !this.results.has(goal));
  }

  #fail(goals: readonly Goal[], error: unknown, reason?: string): void {
    const open = this.#open(goals);
    for (const goal of open) this.results.set(goal, { error });
    if (reason && !this.#session.signal.aborted) this.#notify(open, reason, error);
  }

  #notify(goals: readonly Goal[], reason: string, error: unknown): void {
    this.notices.push(...goals.map((goal) => ({ goal, reason, message: messageOf(error) })));
  }
}

/** A write changes the ETags, and the read-only fields, of the resources that it is linked to. */
async function refresh(network: NetworkObserver, world: World, writes: readonly Write[]): Promise<World> {
  const touchesPublicIps = ({ kind, before, after }: Write) =>
    kind === "loadBalancer" && !isInternal((after ?? before)!);
  const touchesLoadBalancers = ({ kind, before, after }: Write) =>
    kind === "publicIp"
      ? Boolean(after && before?.properties?.ipConfiguration)
      : kind !== "loadBalancer" && kind !== "securityGroup";
  if (writes.some(touchesPublicIps)) return await network.publicIps(world);
  return writes.some(touchesLoadBalancers) ? await network.loadBalancers(world) : world;
}

/** With the second code, a public IP has failed since it was read. The next attempt sees that, and repairs it. */
function isOutOfDate(error: unknown): boolean {
  return isPreconditionFailed(error) || hasErrorCode(error, "ReferencedResourceNotProvisioned");
}

/** Whether Azure refused the content of a write that several Services share. Halving them finds out whose. */
function mayBeOneServicesFault({ kind, after }: Write, error: unknown): boolean {
  return (kind === "loadBalancer" || kind === "securityGroup") && after !== undefined && !isRetriable(error) &&
    (hasReason(error, "RequestFailed", "OperationFailed", "Conflict") ||
      hasErrorCode(error, "LinkedAuthorizationFailed"));
}

function resultOf(goal: Goal, scene: Scene): Result {
  if (!isEnsure(goal)) return { status: undefined };
  const addresses = goal.wants.stacks.map((stack) => wantedAddress(goal, stack, scene));
  if (addresses.every((ip) => ip)) return { status: { ingress: addresses.map((ip) => ({ ip: ip! })) } };
  return {
    error: new AzureError("NotFound", "Azure has not assigned the Service an address yet", { retriable: true }),
  };
}

function eventReason({ kind, after }: Write): string {
  const noun = {
    loadBalancer: "LoadBalancer",
    backendPool: "BackendPool",
    publicIp: "PublicIPAddress",
    securityGroup: "SecurityGroup",
    subnet: "Subnet",
    networkInterface: "Interface",
    scaleSetVm: "ScaleSetVM",
    scaleSet: "ScaleSet",
  }[kind];
  return (after ? "CreateOrUpdate" : "Delete") + noun;
}
