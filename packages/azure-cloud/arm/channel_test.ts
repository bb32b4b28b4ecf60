import { assert, assertEquals, assertRejects, assertStringIncludes } from "#assert";
import { VirtualClock } from "@kube-ts/azure-imds/testing";
import { isPreconditionFailed } from "../errors.ts";
import { createCloud } from "../provider/cloud.ts";
import { failure, fixture } from "../testdata/fixture.ts";
import type { RequestMetric } from "./metric.ts";
import { TYPES } from "./resource_id.ts";

const REF = { resourceGroup: "Example-RG", parent: "p", name: "0" };
const TABLE = { location: "eastus" };
const BACKOFF = { cloudProviderBackoff: true, cloudProviderBackoffRetries: 4 };

/** Route tables on an ARM that gives the replies in turn, and dials nothing. */
async function scripted(...replies: Response[]) {
  const urls: string[] = [];
  const clock = new VirtualClock(Date.UTC(2030, 0));
  const cloud = await createCloud({
    config: { subscriptionId: "s" },
    credential: { getToken: () => Promise.resolve({ token: "t", expiresOnTimestamp: Date.UTC(2040, 0) }) },
    clock,
    fetch: (url, init) => {
      assertEquals(init?.redirect, "manual");
      urls.push(String(url));
      return Promise.resolve(replies.shift()!);
    },
  });
  return { tables: cloud.clients.routeTables, urls, clock };
}

Deno.test("retries: without backoff there is one attempt", async () => {
  await using f = await fixture();
  f.azure.inject({ status: 503 });
  const error = await failure(f.cloud.clients.disks.list(REF));
  assertEquals([error.reason, error.retriable, f.azure.count({ kind: "read" })], ["RequestFailed", true, 1]);
});

Deno.test("retries: network errors and five statuses back off exponentially, on one rate limit token", async () => {
  await using f = await fixture({
    config: { ...BACKOFF, cloudProviderRateLimit: true, cloudProviderRateLimitBucket: 1 },
  });
  for (const fault of [{ disconnect: true }, ...[408, 500, 502, 503, 504].map((status) => ({ status }))]) {
    f.clock.sleeps.length = 0;
    f.azure.inject({ ...fault, times: 3 });
    await f.cloud.clients.disks.list(REF);
    assertEquals(f.clock.sleeps, [5000 * 1.5, 7500 * 1.5, 11250 * 1.5]);
  }
  f.azure.resetCalls();
  f.azure.inject({ status: 500, times: 9 });
  await failure(f.cloud.clients.disks.list(REF));
  assertEquals(f.azure.count(), 4);
});

Deno.test("retries: other statuses, a 429, and any error with Retry-After are not repeated", async () => {
  await using f = await fixture({ config: BACKOFF });
  for (
    const fault of [...[400, 403, 404, 409, 412, 429].map((status) => ({ status })), {
      status: 503,
      retryAfterMs: 9000,
    }]
  ) {
    f.azure.inject(fault);
    assertEquals((await failure(f.cloud.clients.disks.list(REF))).status, fault.status);
  }
  assertEquals(f.clock.sleeps, []);
});

Deno.test("retries: scale set instances repeat a 404, but never 'not an active instance'", async () => {
  await using f = await fixture({ config: BACKOFF });
  f.azure.addScaleSet({ name: "p", capacity: 1 });
  f.azure.inject({ status: 404, times: 2 });
  assertEquals((await f.cloud.clients.scaleSetVms.get(REF))?.instanceId, "0");
  assertEquals(f.clock.sleeps.length, 2);
  for (const status of [404, 500]) {
    f.azure.inject({ status, message: "0 is not an active Virtual Machine Scale Set VM instanceId." });
    await failure(f.cloud.clients.scaleSetVms.put(REF, {}));
  }
  assertEquals(f.clock.sleeps.length, 2);
});

Deno.test("throttling: Retry-After stops that client's reads locally, and nothing else", async () => {
  await using f = await fixture();
  const { disks, snapshots } = f.cloud.clients;
  f.azure.inject({ status: 429, retryAfterMs: 30_000 });
  assertEquals((await failure(disks.list(REF))).retryAfterMs, 30_000);
  f.clock.advance(29_000);
  const error = await failure(disks.get(REF));
  assertEquals([error.reason, error.retryAfterMs, error.retriable, f.azure.count({ kind: "read" })], [
    "Throttled",
    1000,
    true,
    1,
  ]);
  await Promise.all([disks.delete(REF), snapshots.list(REF)]);
  f.clock.advance(1000);
  await disks.list(REF);
});

Deno.test("throttling: Retry-After may be a date, and one in the past asks for nothing", async () => {
  const throttled = (date: string) => new Response("", { status: 429, headers: { "retry-after": date } });
  const { tables } = await scripted(
    throttled("Mon, 31 Dec 2029 23:00:00 GMT"),
    throttled("Tue, 01 Jan 2030 00:01:00 GMT"),
  );
  assertEquals((await failure(tables.get(REF))).retryAfterMs, undefined);
  assertEquals((await failure(tables.get(REF))).retryAfterMs, 60_000);
});

Deno.test("rate limit: an empty bucket fails at once, and refills", async () => {
  await using f = await fixture({
    config: { cloudProviderRateLimit: true, cloudProviderRateLimitBucket: 1, cloudProviderRateLimitQPS: 4 },
  });
  await f.cloud.clients.disks.list(REF);
  const error = await failure(f.cloud.clients.disks.list(REF));
  assertEquals([error.reason, error.retryAfterMs, f.clock.sleeps], ["RateLimited", 250, []]);
  f.clock.advance(250);
  await f.cloud.clients.disks.list(REF);
});

Deno.test("operations: a slow one is polled at Retry-After, else every 5 s, for at most 15 minutes", async () => {
  await using f = await fixture();
  const { routeTables } = f.cloud.clients;
  f.azure.inject({ pendingPolls: 2 });
  assertEquals((await routeTables.put(REF, TABLE)).properties?.provisioningState, "Succeeded");
  f.azure.inject({ pendingPolls: 1, retryAfterMs: 2000 });
  await routeTables.delete(REF);
  assertEquals(f.clock.sleeps, [5000, 5000, 2000, 2000]);
  f.azure.inject({ pendingPolls: Infinity, retryAfterMs: 60_000 });
  const start = f.clock.now();
  assertEquals((await failure(routeTables.put(REF, TABLE))).reason, "Timeout");
  assertEquals(f.clock.now() - start, 15 * 60_000);
});

Deno.test("operations: a failure arrives inside a 200", async () => {
  await using f = await fixture();
  const fail = (
    code: string,
  ) => (f.azure.inject({ failOperation: { code } }), failure(f.cloud.clients.routeTables.put(REF, TABLE)));
  const error = await fail("QuotaExceeded");
  assertEquals([error.reason, error.code, error.retriable], ["OperationFailed", "QuotaExceeded", false]);
  assert((await fail("InternalServerError")).retriable);
  assert(isPreconditionFailed(await fail("CanceledAndSupersededDueToAnotherOperation")));
});

Deno.test("operations: failed polls are ridden out, and a lost status does not pass for a deletion", async () => {
  await using f = await fixture();
  f.azure.inject({ match: { kind: "poll" }, status: 429, retryAfterMs: 7000 });
  f.azure.inject({ match: { kind: "poll" }, disconnect: true });
  await f.cloud.clients.routeTables.put(REF, TABLE);
  assertEquals([f.clock.sleeps, f.azure.count({ kind: "write" })], [[7000, 5000], 1]);
  f.azure.inject({ match: { kind: "poll" }, status: 404 });
  assertEquals((await failure(f.cloud.clients.routeTables.delete(REF))).reason, "OperationFailed");
});

Deno.test("operations: without a status URL, Location or else the resource is polled", async () => {
  const accepted = () =>
    new Response(null, { status: 202, headers: { location: "https://management.azure.com/result" } });
  const state = (provisioningState: string) => Response.json({ id: "x", properties: { provisioningState } });
  const { tables } = await scripted(
    ...[accepted(), accepted(), state("Succeeded")],
    ...[state("Updating"), state("Updating"), state("Succeeded")],
    ...[state("Updating"), state("Failed")],
  );
  for (let i = 0; i < 2; i++) assertEquals((await tables.put(REF, TABLE)).properties?.provisioningState, "Succeeded");
  assertEquals((await failure(tables.put(REF, TABLE))).reason, "OperationFailed");
});

Deno.test("paging: every page is read, and a lost page is an error", async () => {
  await using f = await fixture();
  for (let i = 0; i < 7; i++) f.azure.put(f.azure.id(TYPES.loadBalancer, `lb${i}`), {});
  f.azure.pageSize = 3;
  assertEquals([(await f.cloud.clients.loadBalancers.list(REF)).length, f.azure.count({ kind: "read" })], [7, 3]);
  f.azure.inject({ status: 404, skip: 1 });
  assertEquals((await failure(f.cloud.clients.loadBalancers.list(REF))).reason, "InvalidResponse");
});

Deno.test("paging: an empty page may have a link, and a loop is refused", async () => {
  const nextLink = "https://management.azure.com:443/next?%24skiptoken=a%2Fb";
  const page = () => Response.json({ value: [], nextLink });
  const { tables, urls } = await scripted(page(), Response.json({ value: [{}], nextLink: null }), page(), page());
  assertEquals([await tables.list(REF), urls[1]], [[{}], nextLink.replace(":443", "")]);
  assertStringIncludes((await failure(tables.list(REF))).message, "never end");
});

Deno.test("a token goes to ARM's origin only, whatever a reply links to", async () => {
  const links = [
    "https://elsewhere.test/x",
    "//elsewhere.test/x",
    "http://management.azure.com/x",
    "https://management.azure.com:8443/x",
    "https://management.azure.com.elsewhere.test/x",
    "https://management.azure.com@elsewhere.test/x",
  ];
  for (const link of links) {
    const { tables, urls } = await scripted(
      Response.json({ value: [], nextLink: link }),
      new Response(null, { status: 202, headers: { "azure-asyncoperation": link } }),
      new Response(null, { status: 202, headers: { location: link } }),
      new Response(null, { status: 307, headers: { location: link } }),
    );
    const calls = [
      () => tables.list(REF),
      () => tables.put(REF, TABLE),
      () => tables.delete(REF),
      () => tables.get(REF),
    ];
    const reasons = [];
    for (const call of calls) reasons.push((await failure(call())).reason);
    assertEquals([reasons, urls.length], [
      ["InvalidResponse", "InvalidResponse", "InvalidResponse", "RequestFailed"],
      4,
    ]);
  }
});

Deno.test("only ARM's own 404 about the resource means that it is absent", async () => {
  const missing = (code: string) => Response.json({ error: { code } }, { status: 404 });
  const { tables } = await scripted(
    missing("ResourceGroupNotFound"),
    missing("SubscriptionNotFound"),
    new Response("<h1>Not Found</h1>", { status: 404 }),
    new Response("<h1>Welcome</h1>"),
  );
  assertEquals(await tables.get(REF), undefined);
  for (const reason of ["RequestFailed", "RequestFailed", "InvalidResponse"]) {
    assertEquals((await failure(tables.get(REF))).reason, reason);
  }
});

Deno.test("a call that hangs ends on its signal or its timeout", async () => {
  await using f = await fixture();
  const controller = new AbortController();
  f.azure.inject({ before: () => new Promise(() => controller.abort(new Error("enough"))), times: 2 });
  await assertRejects(() => f.cloud.clients.disks.list(REF, { signal: controller.signal }), Error, "enough");
  assertEquals((await failure(f.cloud.clients.disks.list(REF, { timeoutMs: 5 }))).reason, "Timeout");
});

Deno.test("metrics: one per operation, and a hook that throws breaks nothing", async () => {
  const metrics: RequestMetric[] = [];
  await using f = await fixture({
    config: { cloudProviderRateLimit: true, cloudProviderRateLimitBucket: 2 },
    onRequest(metric) {
      metrics.push(metric);
      throw new Error("broken hook");
    },
  });
  f.azure.inject({ pendingPolls: 1 });
  await f.cloud.clients.routeTables.put(REF, TABLE);
  for (const status of [500, 429, 200]) {
    f.azure.inject({ status });
    await failure(f.cloud.clients.disks.list(REF));
  }
  const { subscriptionId } = f.azure;
  assertEquals(metrics[0], {
    request: "route_tables_put",
    resourceGroup: "example-rg",
    subscriptionId,
    durationMs: 5000,
    outcome: "ok",
    status: undefined,
  });
  assertEquals(metrics.slice(1).map(({ outcome, status }) => [outcome, status]), [["error", 500], ["throttled", 429], [
    "rateLimited",
    undefined,
  ]]);
});

Deno.test("beforeWrite: stops a write, even between its retries, and no read", async () => {
  let allowed = 1;
  await using f = await fixture({
    config: BACKOFF,
    beforeWrite() {
      if (allowed-- <= 0) throw new Error("no longer the leader");
    },
  });
  f.azure.inject({ status: 503 });
  await assertRejects(() => f.cloud.clients.routeTables.put(REF, TABLE), Error, "no longer the leader");
  assertEquals([await f.cloud.clients.routeTables.list(REF), f.azure.count({ kind: "write" })], [[], 1]);
});
