import { assert, assertEquals, assertRejects, assertStringIncludes } from "#assert";
import { AzureError } from "../errors.ts";
import type { Controller } from "./controller.ts";
import { MAX_REQUESTS } from "./leader_api.ts";
import type { ControllerOptions } from "./options.ts";
import { nodeAt, TestCluster, UNINITIALIZED } from "./testdata/cluster.ts";
import { refusal } from "./testdata/fake_api.ts";
import { turn, until } from "./testdata/manual_clock.ts";

const LEASE = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases/cloud-controller-manager";
const ROUTES = { clusterCidrs: ["10.244.0.0/16"] };
const holder = (t: TestCluster) => t.api.get<{ spec: { holderIdentity: string } }>(LEASE)?.spec.holderIdentity;

async function get(controller: Controller, path: string, method = "GET"): Promise<[number, string]> {
  const response = await controller.handler(new Request(`http://localhost${path}`, { method }));
  return [response.status, await response.text()];
}

async function leader(t: TestCluster, options: ControllerOptions & { config?: never } = {}): Promise<Controller> {
  const controller = await t.start({ leaderElection: { identity: "a" }, ...options });
  await until(() => controller.state === "leading");
  return controller;
}

Deno.test("controller: a standby does nothing until the leader closes and hands the lease over", async () => {
  await using t = new TestCluster();
  const a = await leader(t);
  const paths = new Set<string>();
  t.api.before = (_method, path) => paths.add(path);
  const b = await t.start({ leaderElection: { identity: "b" } });
  await t.clock.advance(20_000);
  assertEquals([[...paths], await get(b, "/readyz")], [[LEASE], [200, "standby\n"]]);
  await a.close();
  await a.finished;
  assertEquals([a.state, holder(t), await get(a, "/healthz")], ["stopped", "", [503, "stopped\n"]]);
  t.addNode("n1", { taints: [UNINITIALIZED] });
  await t.clock.advance(3200);
  await t.event("n1", "Synced");
  await b.close();
  assertEquals([t.clock.pending, t.warnings], [0, []]);
});

Deno.test("controller: losing the lease ends the calls under way, and nothing more is written", async () => {
  await using t = new TestCluster();
  const a = await leader(t, ROUTES);
  const slow = Promise.withResolvers<void>();
  t.azure.inject({ before: () => slow.promise, times: Infinity });
  t.addNode("n1", { taints: [UNINITIALIZED], podCIDRs: ["10.244.1.0/24"] });
  await until(() => t.azure.count({ kind: "read" }) > 0);
  t.api.apply(LEASE, { spec: { holderIdentity: "b" } });
  t.api.writes.length = 0;
  await t.clock.advance(2000);
  assertEquals((await assertRejects(() => a.finished, AzureError)).reason, "LeaseLost");
  slow.resolve();
  await t.clock.advance(600_000);
  assertEquals(t.api.writes, [`PUT ${LEASE}`], "only the renewal that was refused");
  assertEquals([t.azure.count({ kind: "write" }), holder(t), t.clock.pending], [0, "b", 0]);
});

for (const name of ["nodes", "routes", "node-lifecycle"] as const) {
  Deno.test(`controller: resumed after its lease ran out, ${name} writes nothing anywhere`, async () => {
    await using t = new TestCluster();
    const a = await leader(t, { ...ROUTES, controllers: [name] });
    await turn();
    t.api.writes.length = 0;
    t.clock.jump(16_000);
    t.addNode("n1", { taints: [UNINITIALIZED], podCIDRs: ["10.244.1.0/24"] });
    if (name === "node-lifecycle") {
      t.api.apply(nodeAt("gone"), {});
    }
    await assertRejects(() => a.finished, AzureError, "not renewed");
    assert(t.azure.count({ kind: "read" }) > 0);
    assertEquals([t.api.writes, t.azure.count({ kind: "write" })], [[], 0]);
  });
}

Deno.test("controller: a burst of work is sent a few requests at a time, and the lease does not queue behind it", async () => {
  await using t = new TestCluster();
  const names = Array.from({ length: 30 }, (_, index) => `n${index}`);
  for (const name of names) {
    t.addNode(name, { taints: [UNINITIALIZED] });
  }
  const slow = Promise.withResolvers<void>();
  let held = 0;
  t.api.before = (method) => {
    if (method !== "PATCH") {
      return;
    }
    held++;
    return slow.promise;
  };
  const a = await leader(t);
  await until(() => held >= MAX_REQUESTS);
  await t.clock.advance(30_000);
  assertEquals([held, a.state], [MAX_REQUESTS, "leading"]);
  slow.resolve();
  await until(() => names.every((name) => t.node(name)?.spec?.providerID));
});

Deno.test("controller: no work begins, and it is not ready, until it has every Node and Service", async () => {
  await using t = new TestCluster();
  const listed = Promise.withResolvers<void>();
  t.api.before = (_method, path) => path === "/api/v1/nodes" && listed.promise;
  const a = await t.start(ROUTES);
  await t.clock.advance(60_000);
  assertEquals([await get(a, "/readyz"), await get(a, "/livez")], [[503, "starting\n"], [200, "starting\n"]]);
  assertEquals(t.azure.count({ kind: "read" }), 0);
  listed.resolve();
  await until(() => a.state === "leading");
  assertEquals(await get(a, "/readyz"), [200, "leading\n"]);
});

Deno.test("controller: a replica that may not read the lease says so, is not ready, and still closes", async () => {
  await using t = new TestCluster();
  t.api.before = () => Promise.reject(refusal(403));
  const a = await t.start({ leaderElection: {} });
  await until(() => t.warnings.includes("status 403"));
  assertEquals(await get(a, "/readyz"), [503, "standby\n"]);
  await a.close();
  await a.finished;
});

Deno.test("controller: a config that cannot work stops it, and the lease is given back", async () => {
  await using t = new TestCluster();
  const a = await t.start({ leaderElection: {}, ...ROUTES, config: { routeTableName: "" } });
  await assertRejects(() => a.finished, AzureError, "routeTableName is not set");
  const config = { aadClientId: "", aadClientSecret: "", useInstanceMetadata: true };
  const b = await t.start({ leaderElection: {}, config });
  await assertRejects(() => b.finished, AzureError, "no credentials");
  assertEquals(holder(t), "");
});

Deno.test("controller: metrics count leadership, syncs and ARM operations", async () => {
  await using t = new TestCluster();
  const outcomes: string[] = [];
  const a = await leader(t, { controllers: ["nodes"], onRequest: ({ outcome }) => outcomes.push(outcome) });
  t.azure.inject({ status: 500 });
  t.addNode("n1", { taints: [UNINITIALIZED] });
  await t.advanceUntil(1000, () => t.reasons("n1").includes("Synced"));
  const [, text] = await get(a, "/metrics");
  const labels = `request="vm_get",resource_group="example-rg",subscription_id="${t.azure.subscriptionId}"`;
  for (
    const line of [
      'leader_election_master_status{name="cloud-controller-manager"} 1',
      'workqueue_depth{name="nodes"} 0',
      'workqueue_retries_total{name="nodes"} 1',
      'workqueue_work_duration_seconds_count{name="nodes"} 2',
      `cloudprovider_azure_api_request_errors{${labels}} 1`,
      `cloudprovider_azure_api_request_duration_seconds_count{${labels}} 2`,
    ]
  ) {
    assertStringIncludes(text, `\n${line}\n`);
  }
  assertEquals(outcomes[0], "error");
  assertEquals([(await get(a, "/"))[0], (await get(a, "/metrics", "POST"))[0]], [404, 405]);
});

Deno.test("controller: options that cannot work are refused before anything starts", async () => {
  await using t = new TestCluster();
  const cases: [Omit<ControllerOptions, "config">, string][] = [
    [{ clusterCidrs: ["10.244.0.0"] }, 'the cluster CIDR is "10.244.0.0"'],
    [{ clusterCidrs: ["0.0.0.0/0"] }, 'the cluster CIDR is "0.0.0.0/0"'],
    [{ controllers: ["routes"] }, "expected a cluster CIDR too"],
    [{ controllers: ["service" as "services"] }, 'named "service"'],
    [{ monitorPeriodMs: NaN }, "the monitor period is NaN ms"],
    [{ leaderElection: { leaseDurationMs: 10_000 } }, "2000, 10000 and 10000 ms"],
    [{ leaderElection: { name: "../secrets" } }, "a DNS name"],
    [{ leaderElection: { identity: "" } }, "the identity is empty"],
  ];
  for (const [options, message] of cases) {
    await assertRejects(() => t.start(options), RangeError, message);
  }
  assertEquals(t.azure.calls, []);
});
