import { abortable } from "../time/deadline.ts";

/** A way for the simulator to misbehave. */
export interface ImdsFault {
  /** Only requests whose path starts with this, such as `/metadata/instance`. Defaults to all. */
  path?: string | undefined;
  /** How many requests it affects. Defaults to 1; `Infinity` lasts until `clearFaults`. */
  times?: number | undefined;
  /** Defaults to 200. */
  status?: number | undefined;
  /** A string is sent as it is, anything else as JSON. Defaults to an error document. */
  body?: unknown;
  /** Extra reply headers, such as `Retry-After`. */
  headers?: Record<string, string> | undefined;
  /** Never answer. */
  hang?: boolean | undefined;
  /** Send a body that never ends. */
  endless?: boolean | undefined;
}

/** The faulty reply. A hang or an endless body lasts until `closing` aborts. */
export async function faultyResponse(fault: ImdsFault, closing: AbortSignal): Promise<Response> {
  const { status = 200, headers = {}, body = { error: "Injected fault" } } = fault;
  if (fault.hang) {
    await abortable(new Promise(() => {}), closing).catch(() => {});
    return new Response(null, { status: 503 });
  }
  if (fault.endless) {
    const pull = (controller: ReadableStreamDefaultController<Uint8Array>) =>
      closing.aborted ? controller.close() : controller.enqueue(new Uint8Array(65_536).fill(32));
    return new Response(new ReadableStream({ pull }), { status, headers });
  }
  return typeof body === "string" ? new Response(body, { status, headers }) : Response.json(body, { status, headers });
}
