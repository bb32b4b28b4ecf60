import { assert, assertEquals, assertRejects, assertStringIncludes } from "#assert";
import { ImdsClient, isNotFound, isRetriable, systemClock } from "../mod.ts";
import { assertFails, fixture, rawServer, SCOPE } from "../testdata/fixture.ts";
import { VirtualClock } from "../testing.ts";

for (const [status, reason] of [[429, "Throttled"], [500, "Unavailable"], [503, "Unavailable"]] as const) {
  Deno.test(`${status} is tried at 0, 2, 6, 14 and 30 s, and the failure is not cached`, async () => {
    await using f = await fixture();
    f.simulator.inject({ status, times: 5, body: { error: "try later" } });
    const error = await assertFails(f.imds.getCompute(), reason, `${f.simulator.url}/metadata/instance`);
    assertStringIncludes(error.message, `HTTP ${status} (try later)`);
    assert(isRetriable(error));
    assertEquals([f.times(), f.warnings.length], [[0, 2, 6, 14, 30], 4]);
    assertEquals((await f.imds.getCompute()).name, "node-0");
  });
}

Deno.test("410 is retried for a full 70 s", async () => {
  await using f = await fixture();
  f.simulator.inject({ status: 410, times: 14 });
  await f.imds.getCompute();
  assertEquals(f.times().at(-1), 70);
  f.simulator.inject({ status: 410, times: Infinity });
  await assertFails(f.imds.getCompute({ read: "force-refresh" }), "Unavailable", "HTTP 410");
  assertEquals(f.times().at(-1), 140);
});

Deno.test("404 is retried on the identity endpoint only", async () => {
  await using f = await fixture();
  f.simulator.inject({ status: 404, times: 3 });
  assert(isNotFound(await assertFails(f.imds.getCompute(), "NotFound")));
  await f.imds.getToken(SCOPE);
  assertEquals([f.times("instance"), f.times("token")], [[0], [0, 2, 6]]);
});

Deno.test("400, 401, 403 and 405 are not retried", async () => {
  await using f = await fixture();
  for (const status of [400, 401, 403, 405]) {
    f.simulator.inject({ status });
    assertEquals((await assertFails(f.imds.getToken(SCOPE), "Refused")).status, status);
  }
  assertEquals(f.times(), [0, 0, 0, 0]);
});

Deno.test("Retry-After lengthens a wait, never shortens it, and ends the retries if it is over a minute", async () => {
  await using f = await fixture();
  for (const after of ["0", "9", new Date(f.clock.now() + 40_000).toUTCString(), "3600"]) {
    f.simulator.inject({ status: 429, headers: { "retry-after": after } });
  }
  await assertFails(f.imds.getCompute(), "Throttled");
  assertEquals(f.times(), [0, 2, 11, 40]);
});

Deno.test("jitter adds up to a fifth", async () => {
  await using f = await fixture({}, { random: () => 1 });
  f.simulator.inject({ status: 500 });
  await f.imds.getCompute();
  assertEquals(f.times(), [0, 2.4]);
});

Deno.test("an attempt that hangs is retried", async () => {
  await using f = await fixture({}, { attemptTimeoutMs: 300 });
  f.simulator.inject({ hang: true });
  assertEquals((await f.imds.getCompute()).name, "node-0");
  assertEquals(f.clock.sleeps[0], 2000);
});

Deno.test("a connection that fails is tried three times within a second", async () => {
  await using server = rawServer("");
  const clock = new VirtualClock();
  await assertFails(new ImdsClient({ endpoint: server.url, clock, random: () => 0 }).getCompute(), "Unreachable");
  assertEquals([server.served.length, clock.sleeps], [3, [250, 500]]);
});

Deno.test("a timeout between attempts names what was being retried", async () => {
  const imds = new ImdsClient({
    endpoint: "http://127.0.0.1:1",
    fetch: () => Promise.resolve(new Response("busy", { status: 503 })),
  });
  await assertFails(imds.getCompute({ timeoutMs: 100 }), "Timeout", "within 100 ms, after: HTTP 503 (busy)");
});

Deno.test("an abort between attempts ends the call with its reason", async () => {
  const controller = new AbortController();
  await using f = await fixture({}, {
    clock: systemClock,
    logger: { warn: () => controller.abort(new Error("stop")) },
  });
  f.simulator.inject({ status: 500 });
  await assertRejects(() => f.imds.getCompute({ signal: controller.signal }), Error, "stop");
  assertEquals(f.times().length, 1);
});
