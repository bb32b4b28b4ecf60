import type { ScheduledEvent } from "../events/event.ts";
import type { Clock } from "../time/clock.ts";
import { tryJson } from "../transport/reply.ts";
import { isObject } from "../transport/shape.ts";
import { refusal } from "./rules.ts";

const NOTICE_MS: Record<string, number> = { Preempt: 30_000, Terminate: 300_000, Redeploy: 600_000 };
const DEFAULT_NOTICE_MS = 900_000;

/** The scheduled events of a simulated VM. An event starts when it is approved, or when its `NotBefore` has passed. */
export interface SimulatedEvents {
  /** Announces an event, by default a `Freeze` of this VM with Azure's usual notice. Returns its ID. */
  schedule(event?: Partial<ScheduledEvent>): string;
  /** Changes an event's fields. */
  update(eventId: string, fields: Partial<ScheduledEvent>): void;
  /** Removes an event, as when it has finished or was cancelled. */
  finish(eventId: string): void;
  /** The IDs approved so far. */
  readonly approved: readonly string[];
}

export class EventSchedule implements SimulatedEvents {
  readonly approved: string[] = [];
  readonly #events = new Map<string, ScheduledEvent>();
  #incarnation = 1;

  constructor(private readonly clock: Pick<Clock, "now">, private readonly vmName: () => string) {}

  schedule(event: Partial<ScheduledEvent> = {}): string {
    const { EventId = crypto.randomUUID().toUpperCase(), EventType = "Freeze" } = event;
    this.#events.set(EventId, {
      EventId,
      EventType,
      EventStatus: "Scheduled",
      ResourceType: "VirtualMachine",
      Resources: [this.vmName()],
      NotBefore: new Date(this.clock.now() + (NOTICE_MS[EventType] ?? DEFAULT_NOTICE_MS)).toUTCString(),
      Description: "",
      EventSource: "Platform",
      DurationInSeconds: -1,
      ...event,
    });
    this.#incarnation++;
    return EventId;
  }

  update(eventId: string, fields: Partial<ScheduledEvent>): void {
    const event = this.#events.get(eventId);
    if (!event) {
      throw new RangeError(`Cannot update event "${eventId}": there is none`);
    }
    this.#events.set(eventId, { ...event, ...fields });
    this.#incarnation++;
  }

  finish(eventId: string): void {
    if (!this.#events.delete(eventId)) {
      throw new RangeError(`Cannot finish event "${eventId}": there is none`);
    }
    this.#incarnation++;
  }

  async respond(request: Request): Promise<Response> {
    if (request.method === "POST") {
      return this.#approve(tryJson(await request.text()));
    }
    for (const { EventId, NotBefore } of this.#events.values()) {
      if (Date.parse(NotBefore) <= this.clock.now()) {
        this.#start(EventId);
      }
    }
    return Response.json({ DocumentIncarnation: this.#incarnation, Events: [...this.#events.values()] });
  }

  #approve(body: unknown): Response {
    const requests = isObject(body) && Array.isArray(body.StartRequests) ? body.StartRequests : [];
    const ids: string[] = requests.map((each) => each?.EventId);
    if (ids.length === 0 || !ids.every((id) => this.#events.has(id))) {
      return refusal(400, "Bad request. StartRequests must name existing events");
    }
    this.approved.push(...ids);
    ids.forEach((id) => this.#start(id));
    return new Response();
  }

  #start(eventId: string): void {
    if (this.#events.get(eventId)?.EventStatus !== "Started") {
      this.update(eventId, { EventStatus: "Started", NotBefore: "" });
    }
  }
}
