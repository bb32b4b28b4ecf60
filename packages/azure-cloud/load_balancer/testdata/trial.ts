/** Drives a provider through edits of Services, and checks Azure after every write that it makes. */
import { assertEquals } from "#assert";
import type { Node } from "../../nodes/node.ts";
import type { LoadBalancerStatus, Service } from "../../services/service.ts";
import type { LoadBalancers } from "../api.ts";
import { type Cluster, service } from "./cluster.ts";
import { describe, SERVICE_COUNT, type Shape, type Site, type Wish } from "./scenarios.ts";
import { listsOf } from "./security.ts";
import { admittedFlows, type BalancedPort, balancedPorts, heldAddresses, wishedFlows } from "./traffic.ts";

export class Trial {
  /** What each Service asks for now. */
  readonly wishes: (Wish | undefined)[] = Array(SERVICE_COUNT).fill(undefined);
  /** For each Service, the last wish that was fulfilled, and those since. */
  readonly #pending: (Wish | undefined)[][] = this.wishes.map(() => [undefined]);
  readonly #statuses: (LoadBalancerStatus | undefined)[] = [];
  /** Whether a Service was last synced with no node whose node ports could be opened. */
  readonly #hadNoNodes: boolean[] = [];
  readonly #violations: string[] = [];
  #ports: BalancedPort[] = [];
  lbs: LoadBalancers;
  /** The nodes that have each Service's endpoints now. */
  endpointNodes: Node[];

  constructor(readonly c: Cluster, readonly site: Site) {
    this.lbs = c.lbs;
    this.endpointNodes = c.nodes.filter((_, index) => index % 2 === 1);
  }

  /** Ends the faults, and starts a provider that remembers nothing. */
  async restart(): Promise<void> {
    const { c } = this;
    c.azure.clearFaults();
    this.#ports = balancedPorts(c);
    const watchingFetch: typeof fetch = async (input, init) => {
      try {
        return await c.azure.fetch(input, init);
      } finally {
        if (init?.method === "PUT" || init?.method === "DELETE") this.#check(`${init.method} ${input}`);
      }
    };
    const cluster = {
      services: () => this.wishes.flatMap((wish, number) => wish ? [this.manifest(number)] : []),
      endpointSlices: () => this.wishes.map((_, number) => sliceOf(number, this.endpointNodes)),
      namespaces: () => [{ metadata: { name: "default" } }],
    };
    const { cloud } = await c.another({ fetch: watchingFetch, ...this.site.knowsCluster && { cluster } });
    this.lbs = cloud.loadBalancers;
  }

  wish(number: number, shape: Shape | undefined): void {
    this.wishes[number] = shape && describe(number, shape, this.site);
    this.#pending[number]!.push(this.wishes[number]);
  }

  /** The Service, with the status that its last successful call gave. */
  manifest(number: number): Service {
    return { ...this.wishes[number]?.manifest ?? service(number), status: { loadBalancer: this.#statuses[number] } };
  }

  /** Ensures the Service, or deletes it if it has no wish. */
  async sync(number: number, nodes: Node[] = this.c.nodes): Promise<LoadBalancerStatus | void> {
    const manifest = this.manifest(number);
    const status = this.wishes[number] ? await this.lbs.ensure(manifest, nodes) : await this.lbs.delete(manifest);
    this.#statuses[number] = status ?? undefined;
    this.#pending[number] = [this.wishes[number]];
    const hasNoNodes = balancedPorts(this.c).some((port) =>
      port.number === number && port.nodePort && port.nodes.length === 0
    );
    this.#hadNoNodes[number] = hasNoNodes;
    return status;
  }

  /** Fails if any write so far left Azure in a state that no wish allows. */
  assertSafe(): void {
    this.#check("the last write");
    assertEquals(this.#violations.slice(0, 3), []);
  }

  #check(write: string): void {
    const ports = balancedPorts(this.c);
    const problems = [...this.#flowProblems(ports), ...this.#poolProblems(ports), ...this.#addressProblems()];
    this.#violations.push(...problems.map((problem) => `${problem}, after ${write.replace(/ http.*\/|\?.*/g, " ")}`));
    this.#ports = ports;
  }

  /** What is admitted lies between what every pending wish asks for and what any does. */
  *#flowProblems(ports: BalancedPort[]): Iterable<string> {
    const admitted = admittedFlows(this.c, ports);
    const allowed = new Set(
      this.#pending.flatMap((wishes, number) => wishes.flatMap((wish) => wishedFlows(number, wish, "may"))),
    );
    for (const flow of admitted) if (!allowed.has(flow)) yield `${flow} is open`;
    for (const [number, wishes] of this.#pending.entries()) {
      if (this.#hadNoNodes[number]) continue;
      // A Service that changes its address is away for a while.
      if (wishes.some((wish) => !wish || wish.addressing !== wishes[0]!.addressing)) continue;
      const [first = [], ...others] = wishes.map((wish) => wishedFlows(number, wish, "must"));
      const needed = first.filter((flow) => others.every((flows) => flows.includes(flow)));
      for (const flow of needed) if (!admitted.has(flow)) yield `${flow} is closed`;
    }
  }

  /** A pool is not in use by a Service that is leaving its load balancer. */
  *#poolProblems(ports: BalancedPort[]): Iterable<string> {
    for (const { id, number, family, isInternal, nodes } of ports) {
      if (this.wishes[number]?.isInternal !== isInternal) continue;
      const old = this.#ports.find((port) => port.id === id && port.family === family);
      if (old?.nodes.length && nodes.length === 0) yield `the pool of ${id.split("/").at(-1)} was emptied`;
    }
  }

  /** Azure gives a released address to someone else, so it must be closed first. */
  *#addressProblems(): Iterable<string> {
    const held = heldAddresses(this.c);
    const allowRules = this.c.securityRules().filter(({ properties }) => properties!.access === "Allow");
    for (const address of allowRules.flatMap((rule) => listsOf(rule).destinations)) {
      const isAdditional = address.startsWith("203.0.113.");
      if (address !== "*" && !isAdditional && !held.includes(address)) yield `the released ${address} is open`;
    }
  }
}

function sliceOf(number: number, nodes: Node[]) {
  return {
    metadata: { namespace: "default", labels: { "kubernetes.io/service-name": `svc-${number}` } },
    endpoints: nodes.map((node) => ({ nodeName: node.metadata!.name })),
  };
}
