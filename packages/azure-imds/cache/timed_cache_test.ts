import { assert, assertEquals, assertRejects, assertThrows } from "#assert";
import { VirtualClock } from "../testing.ts";
import { TimedCache } from "./timed_cache.ts";

const turn = () => new Promise((resolve) => setTimeout(resolve, 0));

/** A cache whose loads the test settles by hand. */
function manual<T = string>() {
  const loads: (PromiseWithResolvers<T> & { signal: AbortSignal })[] = [];
  const clock = new VirtualClock(0);
  const cache = new TimedCache<T>((_, signal) => {
    loads.push({ ...Promise.withResolvers<T>(), signal });
    return loads.at(-1)!.promise;
  }, { ttlMs: 1000, clock });
  return { cache, loads, clock };
}

const READS = [
  ["a default read takes a fresh value", "default", 999, 1],
  ["a default read loads an expired value again", "default", 1000, 2],
  ["a default read loads again after the clock is set back", "default", -1, 2],
  ["a stale-allowed read takes an expired value", "stale-allowed", 1000, 1],
  ["a forced refresh passes over a fresh value", "force-refresh", 0, 2],
] as const;
for (const [name, read, ageMs, expected] of READS) {
  Deno.test(`TimedCache: ${name}`, async () => {
    const clock = new VirtualClock(0);
    let loads = 0;
    const cache = new TimedCache(() => Promise.resolve(++loads), { ttlMs: 1000, clock });
    await cache.get("a", { read });
    clock.advance(ageMs);
    assertEquals([await cache.get("a", { read }), cache.peek("a")], [expected, expected]);
  });
}

Deno.test("TimedCache keeps a value for each key", async () => {
  const cache = new TimedCache((key) => Promise.resolve(key), { ttlMs: 1000 });
  assertEquals([await cache.get("a"), await cache.get("b")], ["a", "b"]);
});

Deno.test("TimedCache refuses an unknown read type", async () => {
  const cache = new TimedCache((key) => Promise.resolve(key), { ttlMs: 1000 });
  await assertRejects(() => cache.get("a", { read: "unsafe" as "default" }), TypeError, '"unsafe"');
});

Deno.test("TimedCache caches neither errors nor absence, and an error leaves the old value", async () => {
  const results = [() => "old", () => JSON.parse("{"), () => undefined, () => "new"];
  const cache = new TimedCache(() => Promise.resolve(results.shift()!()), { ttlMs: Infinity });
  await cache.get("a");
  await assertRejects(() => cache.get("a", { read: "force-refresh" }), SyntaxError);
  assertEquals(await cache.get("a"), "old");
  assertEquals(await cache.get("a", { read: "force-refresh" }), undefined);
  assertEquals(await cache.get("a", { read: "stale-allowed" }), "new");
});

Deno.test("TimedCache keeps a load going for the callers that remain", async () => {
  const { cache, loads } = manual();
  const controller = new AbortController();
  const [leaving, staying] = [cache.get("a", { signal: controller.signal }), cache.get("a")];
  await turn();
  controller.abort(new Error("left"));
  await assertRejects(() => leaving, Error, "left");
  assertEquals(loads.map(({ signal }) => signal.aborted), [false]);
  loads[0]!.resolve("value");
  assertEquals(await staying, "value");
  assertEquals(loads[0]!.signal.aborted, false);
});

Deno.test("TimedCache abandons a load that nobody waits for", async () => {
  const { cache, loads } = manual();
  const controller = new AbortController();
  const leaving = cache.get("a", { signal: controller.signal });
  await turn();
  controller.abort();
  await assertRejects(() => leaving, DOMException);
  const next = cache.get("a");
  await turn();
  assertEquals(loads.map(({ signal }) => signal.aborted), [true, false]);
  loads[1]!.resolve("second");
  loads[0]!.resolve("first");
  assertEquals([await next, cache.peek("a")], ["second", "second"]);
});

Deno.test("TimedCache answers forced reads from one load that began after them", async () => {
  const { cache, loads } = manual();
  const early = cache.get("a");
  await turn();
  const forced = [cache.get("a", { read: "force-refresh" })];
  await turn();
  forced.push(cache.get("a", { read: "force-refresh" }));
  loads[0]!.resolve("before");
  await turn();
  loads[1]!.resolve("after");
  assertEquals(await Promise.all([early, ...forced]), ["before", "after", "after"]);
  assertEquals([loads.length, cache.peek("a")], [2, "after"]);
});

Deno.test("TimedCache does not let a load undo a delete, set or clear", async () => {
  for (const [change, expected] of [["delete", undefined], ["clear", undefined], ["set", "written"]] as const) {
    const { cache, loads } = manual();
    const reading = cache.get("a");
    await turn();
    cache[change]("a", "written");
    loads[0]!.resolve("outdated");
    await reading;
    assertEquals(cache.peek("a"), expected);
  }
});

Deno.test("TimedCache serves cached values while a refresh hangs", async () => {
  const { cache, loads, clock } = manual();
  cache.set("a", "old");
  const refresh = cache.get("a", { read: "force-refresh" });
  await turn();
  assertEquals(await cache.get("a"), "old");
  clock.advance(5000);
  assertEquals(await cache.get("a", { read: "stale-allowed" }), "old");
  loads[0]!.resolve("new");
  await refresh;
});

Deno.test("TimedCache freezes values, collections included", async () => {
  const value = { list: [{ n: 1 }], map: new Map([["k", { n: 1 }]]), set: new Set([1]), self: {} };
  value.self = value;
  const cached = await new TimedCache(() => Promise.resolve(value), { ttlMs: 1 }).get("a");
  const edits = [
    () => cached.list[0]!.n++,
    () => cached.list.pop(),
    () => cached.map.get("k")!.n++,
    () => cached.map.delete("k"),
    () => cached.set.add(2),
  ];
  for (const edit of edits) {
    assertThrows(edit, TypeError);
  }
  assert(structuredClone(cached).map.delete("k"));
});

Deno.test("TimedCache drops the oldest key past its limit, and refuses bad limits", async () => {
  const load = (key: string) => Promise.resolve(key);
  const cache = new TimedCache(load, { ttlMs: 1000, maxEntries: 2 });
  for (const key of "abc") {
    await cache.get(key);
  }
  assertEquals([..."abc"].map((key) => cache.peek(key)), [undefined, "b", "c"]);
  assertThrows(() => new TimedCache(load, { ttlMs: NaN }), RangeError);
  assertThrows(() => new TimedCache(load, { ttlMs: 1, maxEntries: 0 }), RangeError);
});
