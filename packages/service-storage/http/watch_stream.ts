/** A watch as a streamed reply: one JSON event a line. */
import type { Resource } from "../api/meta.ts";
import type { StatusError } from "../api/status.ts";
import type { WatchEvent } from "../registry/options.ts";
import { JSON_TYPE } from "./body.ts";
import type { Format } from "./reply.ts";

const STALL_MS = 60_000;

/**
 * An event is read only when the client has taken the one before, and a client that takes none for a minute is dropped.
 * A failure becomes a last `ERROR` event.
 */
export function watchReply(
  start: (signal: AbortSignal) => AsyncIterable<WatchEvent<Resource>>,
  format: Format,
  { signal, toStatusError }: { signal: AbortSignal | undefined; toStatusError(error: unknown): StatusError },
): Response {
  const stop = new AbortController();
  const events = start(stop.signal)[Symbol.asyncIterator]();
  const abort = () => stop.abort();
  if (signal?.aborted) {
    abort();
  }
  signal?.addEventListener("abort", abort, { signal: stop.signal });
  const line = (type: string, object: unknown) => new TextEncoder().encode(`${JSON.stringify({ type, object })}\n`);
  let isCancelled = false;
  let stall: ReturnType<typeof setTimeout> | undefined;
  const end = async () => {
    isCancelled = true;
    clearTimeout(stall);
    abort();
    await events.return?.();
  };

  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      clearTimeout(stall);
      try {
        const { done, value } = await events.next();
        if (isCancelled) {
          return;
        }
        if (!done) {
          const { type, object } = value;
          stall = setTimeout(() => {
            controller.close();
            end();
          }, STALL_MS);
          return controller.enqueue(
            line(type, type === "BOOKMARK" ? format.convertBookmark(object) : format.convert(object)),
          );
        }
      } catch (error) {
        if (isCancelled) {
          return;
        }
        controller.enqueue(line("ERROR", toStatusError(error).status));
      }
      abort();
      controller.close();
    },
    cancel: end,
  });
  // `no-transform` keeps servers from compressing the stream, which would hold events back.
  return new Response(body, { headers: { "content-type": JSON_TYPE, "cache-control": "no-cache, no-transform" } });
}
