import type { Fetch } from "../transport/direct_fetch.ts";
import { ImdsError } from "../errors.ts";

export interface FirstReplyLimit {
  /** Sends requests. The first one starts the limit, and any reply lifts it. */
  fetch: Fetch;
  /** Aborts with a `Timeout` error if the limit passes. */
  signal: AbortSignal;
  cancel(): void;
}

/** Limits the time until the service first replies, whatever the status of that reply. */
export function limitFirstReply(fetch: Fetch, limitMs: number): FirstReplyLimit {
  const controller = new AbortController();
  let timer: ReturnType<typeof setTimeout> | undefined;
  const cancel = () => clearTimeout(timer);

  function expire(url: string): void {
    const { origin, pathname } = new URL(url);
    const endpoint = origin + pathname;
    controller.abort(new ImdsError(`no reply within ${limitMs} ms`, { reason: "Timeout", endpoint }));
  }

  async function limitedFetch(url: string, init: RequestInit): Promise<Response> {
    timer ??= setTimeout(() => expire(url), limitMs);
    const response = await fetch(url, init);
    cancel();
    return response;
  }

  return { fetch: limitedFetch, signal: controller.signal, cancel };
}
