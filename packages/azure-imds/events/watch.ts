import { deepFreeze } from "../cache/freeze.ts";
import { type CallOptions, positiveMs } from "../time/deadline.ts";
import { ImdsError, isRetriable } from "../errors.ts";
import { jsonOf, type Reply } from "../transport/reply.ts";
import { EVENTS } from "../transport/routes.ts";
import { type Call, TIMEOUT_MS, type Transport } from "../transport/transport.ts";
import { changesBetween, type EventChange } from "./changes.ts";
import { eventsShape, type ScheduledEvent, type ScheduledEvents } from "./event.ts";

/** Options of `watchScheduledEvents`. */
export interface WatchEventsOptions {
  /** Ends the watch, which then rejects with the signal's reason. */
  signal?: AbortSignal | undefined;
  /** Report only events that affect the VM of this name, such as `compute.name`. Defaults to all. */
  vmName?: string | undefined;
  /** The pause between polls. Defaults to 1 s, as Microsoft advises. */
  intervalMs?: number | undefined;
  /** How long polls may keep failing before the watch does. Defaults to the client's `timeoutMs`. */
  timeoutMs?: number | undefined;
}

/** An eviction gives 30 s of notice, which the usual backoff would use up. */
const QUICK_RETRY = { retryMs: 1000, hasAnswered: true };

function requestEvents(transport: Transport, options: CallOptions, call?: Partial<Call>): Promise<Reply> {
  return transport.within(EVENTS, options, (signal) => transport.send(EVENTS, { ...call, signal }));
}

function decodeEvents(transport: Transport, reply: Reply): ScheduledEvents {
  return transport.decoding(EVENTS, reply.status, () => deepFreeze(eventsShape(jsonOf(reply), "")));
}

export async function fetchEvents(transport: Transport, options: CallOptions): Promise<ScheduledEvents> {
  return decodeEvents(transport, await requestEvents(transport, options));
}

/** Like `fetchEvents`, but an empty body gives `undefined`: it tells nothing about the events, and is no failure. */
async function poll(
  transport: Transport,
  options: CallOptions,
  call?: Partial<Call>,
): Promise<ScheduledEvents | undefined> {
  const reply = await requestEvents(transport, options, call);
  if (reply.text.trim() === "") {
    return undefined;
  }
  return decodeEvents(transport, reply);
}

export async function approveEvents(transport: Transport, ids: readonly string[], options: CallOptions): Promise<void> {
  if (ids.length === 0 || !ids.every((id) => typeof id === "string" && id)) {
    throw new TypeError(`Cannot approve ${JSON.stringify(ids)}: expected one or more event IDs`);
  }
  const body = { StartRequests: ids.map((EventId) => ({ EventId })) };
  await transport.within(EVENTS, options, (signal) => transport.send(EVENTS, { ...QUICK_RETRY, signal, body }));
}

export async function* watchEvents(
  transport: Transport,
  options: WatchEventsOptions,
): AsyncGenerator<EventChange, void> {
  const { clock, logger } = transport.settings;
  const { signal, vmName, intervalMs = 1000, timeoutMs = transport.settings.timeoutMs ?? TIMEOUT_MS } = options;
  positiveMs("intervalMs", intervalMs);

  async function pollUntilAnswered(): Promise<ScheduledEvents | undefined> {
    const giveUpAt = clock.now() + timeoutMs;
    while (true) {
      try {
        return await poll(transport, { signal, timeoutMs: Math.max(giveUpAt - clock.now(), 1) }, QUICK_RETRY);
      } catch (error) {
        const isTransient = isRetriable(error) || (error instanceof ImdsError && error.reason === "InvalidResponse");
        if (!isTransient || clock.now() + QUICK_RETRY.retryMs >= giveUpAt) {
          throw error;
        }
        logger?.warn(`${(error as Error).message}; still watching`);
        await clock.sleep(QUICK_RETRY.retryMs, signal);
      }
    }
  }

  const isWanted = ({ Resources }: ScheduledEvent) =>
    vmName === undefined || Resources.some((name) => name.toLowerCase() === vmName.toLowerCase());
  let known: ScheduledEvent[] = [];
  // The first poll follows the usual rules, so that a watch which can never work says so.
  let latest = await poll(transport, options);
  while (true) {
    const events = latest?.Events.filter(isWanted) ?? known;
    for (const change of changesBetween(known, events)) {
      signal?.throwIfAborted();
      yield change;
    }
    known = events;
    await clock.sleep(intervalMs, signal);
    latest = await pollUntilAnswered();
  }
}
