import { assertEquals } from "#assert";
import { ImdsClient } from "@kube-ts/azure-imds";
import { ImdsSimulator } from "@kube-ts/azure-imds/testing";
import { onEviction } from "./spot_eviction.ts";

Deno.test("onEviction drains first, and approves only an eviction that is this VM's alone", async () => {
  for (const [Resources, approved] of [[["node-0"], ["ours"]], [["node-0", "node-1"], []]] as const) {
    const { events, fetch } = new ImdsSimulator();
    events.schedule({ EventType: "Freeze" });
    events.schedule({ EventType: "Preempt", Resources: ["node-1"] });
    events.schedule({ EventType: "Preempt", EventId: "ours", Resources });
    const drains: unknown[] = [];
    await onEviction(new ImdsClient({ fetch }), (signal) => {
      drains.push([signal.aborted, events.approved.length]);
      return Promise.resolve();
    });
    assertEquals(drains, [[false, 0]]);
    assertEquals(events.approved, approved);
  }
});
