import { assertEquals, assertRejects } from "#assert";
import type { EventChange } from "../mod.ts";
import { assertFails, fixture } from "../testdata/fixture.ts";
import { changesBetween } from "./changes.ts";

async function next(watch: AsyncGenerator<EventChange, void>): Promise<string> {
  const { type, event } = (await watch.next()).value!;
  return `${type} ${event.EventId} ${event.EventStatus}`;
}

Deno.test("each new, changed and finished event is reported once", async () => {
  await using f = await fixture();
  const { events } = f.simulator;
  events.schedule({ EventId: "a" });
  const watch = f.imds.watchScheduledEvents();
  assertEquals(await next(watch), "new a Scheduled");
  events.schedule({ EventId: "b", NotBefore: new Date(f.clock.now() + 4000).toUTCString() });
  assertEquals(await next(watch), "new b Scheduled");
  assertEquals(await next(watch), "changed b Started");
  assertEquals(f.times(), [0, 1, 2, 3, 4]);
  await f.imds.approveScheduledEvents("a");
  events.finish("b");
  assertEquals([await next(watch), await next(watch)], ["changed a Started", "finished b Started"]);
  assertEquals(events.approved, ["a"]);
  await watch.return();
});

Deno.test("vmName leaves out other VMs' events", async () => {
  await using f = await fixture();
  f.simulator.events.schedule({ EventId: "theirs", Resources: ["node-01"] });
  f.simulator.events.schedule({ EventId: "ours", Resources: ["node-1", "NODE-0"] });
  assertEquals(await next(f.imds.watchScheduledEvents({ vmName: "node-0" })), "new ours Scheduled");
});

Deno.test("a watch polls each second through failures, and takes none of them for a finish", async () => {
  await using f = await fixture();
  f.simulator.events.schedule({ EventId: "a" });
  const watch = f.imds.watchScheduledEvents();
  await next(watch);
  f.simulator.inject({ status: 500, times: 7 });
  f.simulator.inject({ status: 410 });
  f.simulator.inject({ body: { DocumentIncarnation: 9 } });
  f.simulator.events.schedule({ EventId: "b" });
  assertEquals(await next(watch), "new b Scheduled");
  assertEquals(f.times(), Array.from({ length: 11 }, (_, i) => i));
});

Deno.test("a watch outlasts empty replies, from the first poll on and for longer than its timeout", async () => {
  await using f = await fixture();
  f.simulator.inject({ body: "", times: 10 });
  f.simulator.events.schedule({ EventId: "evicted", EventType: "Preempt" });
  assertEquals(await next(f.imds.watchScheduledEvents({ timeoutMs: 5000 })), "new evicted Scheduled");
});

Deno.test("a watch does not take an empty reply for a finish", async () => {
  await using f = await fixture();
  f.simulator.events.schedule({ EventId: "a" });
  const watch = f.imds.watchScheduledEvents();
  await next(watch);
  f.simulator.inject({ body: "" });
  f.simulator.events.schedule({ EventId: "b" });
  assertEquals(await next(watch), "new b Scheduled");
});

Deno.test("a watch fails when polls keep failing, or are refused", async () => {
  for (const [status, reason] of [[500, "Unavailable"], [400, "Refused"]] as const) {
    await using f = await fixture();
    f.simulator.events.schedule();
    const watch = f.imds.watchScheduledEvents({ timeoutMs: 20_000 });
    await next(watch);
    f.simulator.inject({ status, times: Infinity });
    await assertFails(watch.next(), reason);
    assertEquals(f.times().at(-1), status === 500 ? 20 : 1);
  }
});

Deno.test("an abort ends a watch that has nothing to report", async () => {
  await using f = await fixture();
  const watch = f.imds.watchScheduledEvents({ signal: AbortSignal.timeout(30) });
  await assertRejects(() => watch.next(), DOMException);
});

Deno.test("approving nothing, or an unknown event, fails", async () => {
  await using f = await fixture();
  await assertRejects(() => f.imds.approveScheduledEvents([]), TypeError);
  await assertFails(f.imds.approveScheduledEvents("unknown"), "Refused", "existing events");
});

Deno.test("changesBetween ignores order and repeats", () => {
  const event = { EventId: "a", EventType: "Freeze", EventStatus: "Scheduled", NotBefore: "", Resources: ["x", "y"] };
  const reordered = { ...Object.fromEntries(Object.entries(event).reverse()), ...event, Resources: ["y", "x"] };
  assertEquals(changesBetween([event], [reordered]), []);
  assertEquals(changesBetween([], [event, event]), [{ type: "new", event }]);
});
