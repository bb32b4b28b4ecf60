/**
 * Saves work when Azure is about to evict this spot VM, which it announces 30 s ahead.
 *
 *   On a spot VM:  deno run --allow-net=169.254.169.254 examples/spot_eviction.ts
 *   Anywhere else: deno run examples/spot_eviction.ts --simulate
 */
import { ImdsClient } from "@kube-ts/azure-imds";

/** Time left over for the approval and for clocks that disagree. */
const MARGIN_MS = 5000;

/** Waits for this VM's eviction, runs `drain` with a signal that aborts when time is up, then lets the VM go. */
export async function onEviction(imds: ImdsClient, drain: (signal: AbortSignal) => Promise<void>): Promise<void> {
  const { name } = await imds.getCompute();
  for await (const { event } of imds.watchScheduledEvents({ vmName: name })) {
    if (event.EventType !== "Preempt") {
      continue;
    }
    // There is no date once the eviction has begun.
    const evictionTime = Date.parse(event.NotBefore);
    const noticeMs = Number.isNaN(evictionTime) ? 0 : evictionTime - Date.now();
    await drain(AbortSignal.timeout(Math.max(noticeMs - MARGIN_MS, 1000)));
    // An approval counts for every VM in the event, and the others may not be ready.
    if (event.EventStatus === "Scheduled" && event.Resources.length === 1) {
      await imds.approveScheduledEvents(event.EventId);
    }
    return;
  }
}

async function simulatedClient(): Promise<ImdsClient> {
  const { ImdsSimulator } = await import("@kube-ts/azure-imds/testing");
  const simulator = new ImdsSimulator({ compute: { priority: "Spot" } });
  setTimeout(() => simulator.events.schedule({ EventType: "Preempt" }), 500);
  console.log("Using a simulated VM.");
  return new ImdsClient({ fetch: simulator.fetch });
}

if (import.meta.main) {
  const imds = Deno.args.includes("--simulate") ? await simulatedClient() : new ImdsClient({ logger: console });
  let done = 0;
  const worker = setInterval(() => done++, 100);
  console.log("Working until the VM is evicted.");
  await onEviction(imds, async (signal) => {
    clearInterval(worker);
    // A real job would upload its checkpoint here, passing `signal` to fetch.
    await new Promise((resolve) => setTimeout(resolve, 100));
    signal.throwIfAborted();
    console.log(`Eviction announced: stopped after ${done} items.`);
  });
  console.log("Ready to be evicted.");
}
