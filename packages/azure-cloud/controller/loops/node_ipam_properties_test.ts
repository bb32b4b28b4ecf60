/** Two whole controllers with a Lease, while Nodes come and go, leaders die, watches lag and writes arrive late. */
import { assert, assertEquals } from "#assert";
import { setImmediate } from "node:timers/promises";
import * as fc from "fast-check";
import { covers, parseRange } from "../../runtime/cidr.ts";
import { type Controller, start } from "../controller.ts";
import { nodeAt, TestCluster } from "../testdata/cluster.ts";
import { type SentWrite, UnreliableLink } from "../testdata/unreliable_link.ts";
import type { ClusterNode } from "./loop.ts";

const CLUSTER_CIDRS = ["10.0.0.0/22", "fd00::/61"];
const SERVICE_CIDR = "10.0.1.0/25";
/** Four IPv4 blocks, less the one that the Service range lies in. */
const CAPACITY = 3;
const LEASE = { leaseDurationMs: 3000, renewDeadlineMs: 2000, retryPeriodMs: 1000 };

class World {
  readonly cluster = new TestCluster();
  readonly sent: SentWrite[] = [];
  readonly replicas: { link: UnreliableLink; controller: Controller }[] = [];

  async startReplica() {
    const { api, azure, clock } = this.cluster;
    const link = new UnreliableLink(api, this.sent);
    const controller = await start(link, {
      config: azure.config({ cloudConfigType: "file" }),
      fetch: azure.fetch,
      env: () => undefined,
      hostname: "host",
      random: () => 0,
      controllers: ["node-ipam"],
      clusterCidrs: CLUSTER_CIDRS,
      nodeIpam: { serviceCidrs: [SERVICE_CIDR] },
      leaderElection: LEASE,
      monitorPeriodMs: 3_600_000,
    }, clock);
    this.replicas.push({ link, controller });
  }

  get leader() {
    return this.replicas.find(({ link, controller }) => !link.isCut && controller.state === "leading");
  }

  async elect() {
    await this.cluster.advanceUntil(1000, () => this.leader);
  }

  /** A leader that is cut off runs on, and believes in its Lease for a while. One that is closed hands it over. */
  async replaceLeader(how: "cut" | "close") {
    const { link, controller } = this.leader!;
    if (how === "cut") link.isCut = true;
    else await controller.close();
    await this.startReplica();
    await this.elect();
  }

  nodes() {
    return this.cluster.api.list<ClusterNode>("nodes");
  }

  assertNoOverlap() {
    const cidrs = [SERVICE_CIDR, ...this.nodes().flatMap((node) => node.spec?.podCIDRs ?? [])];
    const ranges = cidrs.map((cidr) => parseRange(cidr)!);
    for (const a of ranges) {
      assert(!ranges.some((b) => a !== b && covers(a, b)), `${a.text} overlaps another of ${cidrs.join(" ")}`);
    }
  }

  async deliver(index: number) {
    const [write] = this.sent.splice(index % this.sent.length, 1);
    await write?.deliver();
    await setImmediate();
    this.assertNoOverlap();
  }

  /** Delivers the newest writes first, so that those of dead leaders come as late as they can. */
  async deliverAll() {
    while (this.sent.length > 0) await this.deliver(this.sent.length - 1);
  }

  async [Symbol.asyncDispose]() {
    await Promise.all(this.replicas.map(({ controller }) => controller.close()));
  }
}

const STEPS: Record<string, (world: World, pick: number) => unknown> = {
  // For a Node that exists, this is a heartbeat, which changes its resource version.
  register: (world, pick) => world.cluster.api.apply(nodeAt(`n${pick % 5}`), {}),
  remove: (world, pick) => world.cluster.api.delete(nodeAt(`n${pick % 5}`)),
  deliver: (world, pick) => world.deliver(pick),
  timeOut: (world, pick) => world.sent[pick % world.sent.length]?.timeOut(),
  stall: (world) => world.leader?.link.stallWatches(),
  resume: (world) => world.leader?.link.resumeWatches(),
  wait: (world) => world.cluster.clock.advance(1000),
  crash: (world) => world.replaceLeader("cut"),
  restart: (world) => world.replaceLeader("close"),
};

async function play(steps: [string, number][]) {
  await using world = new World();
  await world.startReplica();
  await world.startReplica();
  await world.elect();
  for (const [name, pick] of steps) {
    await STEPS[name]!(world, pick);
    await setImmediate();
  }
  world.leader?.link.resumeWatches();
  await setImmediate();
  // Once the faults end, every block finds a Node: none has leaked.
  const served = () => world.nodes().filter((node) => node.spec?.podCIDRs?.length === 2).length;
  const expected = Math.min(world.nodes().length, CAPACITY);
  await world.deliverAll();
  for (let seconds = 0; served() < expected && seconds < 60; seconds++) {
    await world.cluster.clock.advance(1000);
    await world.deliverAll();
  }
  assertEquals(served(), expected);
}

Deno.test("node-ipam: no two Nodes ever overlap, and no block leaks", async () => {
  const name = fc.constantFrom(...Object.keys(STEPS), "register", "register", "deliver", "deliver");
  const steps = fc.array(fc.tuple(name, fc.nat(59)), { minLength: 8, maxLength: 20, size: "max" });
  const numRuns = Number(Deno.env.get("IPAM_RUNS") ?? 20);
  await fc.assert(fc.asyncProperty(steps, play), { seed: 14, numRuns });
});

Deno.test("node-ipam: a dead leader's write that arrives after its successor's cannot repeat a block", async () => {
  // The second Node's write for the second block is still on its way when the first Node takes its place in line.
  await play([["register", 0], ["register", 1], ["register", 2], ["remove", 0], ["crash", 0]]);
});
