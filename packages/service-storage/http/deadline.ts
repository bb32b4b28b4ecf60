/** Ends a request that takes too long, and a write whose caller has gone. */
import { StatusError } from "../api/status.ts";

export const DEFAULT_REQUEST_TIMEOUT_MS = 60_000;

/**
 * Only a write that has taken this long looks at `request.signal`. That costs time, and makes Deno 2.9 print a notice
 * unless it has `--unstable-no-legacy-abort`.
 */
const SLOW_WRITE_MS = 100;

/** A request was cut short by its deadline or its caller, and not by a failure of the store. */
export class RequestTimeout extends StatusError {
  constructor(why: string, isWrite: boolean) {
    const message = isWrite ? `${why}; the write may or may not be stored` : why;
    super("Timeout", message, isWrite ? { details: { causes: [{ reason: "OutcomeUnknown", message }] } } : {});
  }
}

export interface DeadlineOptions {
  timeoutMs: number;
  isWrite: boolean;
}

/**
 * Gives the reply of `answer`, or fails with a `RequestTimeout` and aborts the controller. It does not wait for
 * `answer` to notice, since a store or a hook may never return.
 */
export function withDeadline(
  request: Request,
  controller: AbortController,
  { timeoutMs, isWrite }: DeadlineOptions,
  answer: () => Promise<Response>,
): Promise<Response> {
  return new Promise((resolve, reject) => {
    let timer: ReturnType<typeof setTimeout>;
    let isSettled = false;

    function giveUp(why: string): void {
      if (isSettled) {
        return;
      }
      const error = new RequestTimeout(why, isWrite);
      fail(error);
      controller.abort(error);
    }

    function fail(error: unknown): void {
      isSettled = true;
      clearTimeout(timer);
      reject(error);
    }

    function succeed(response: Response): void {
      if (isSettled) {
        response.body?.cancel().catch(() => {});
      }
      isSettled = true;
      clearTimeout(timer);
      resolve(response);
    }

    function expireIn(delayMs: number): void {
      timer = setTimeout(() => giveUp(`the request did not complete within ${timeoutMs / 1000} s`), delayMs);
    }

    function followCaller(): void {
      expireIn(timeoutMs - SLOW_WRITE_MS);
      const onHangUp = () => giveUp("the client hung up");
      request.signal.addEventListener("abort", onHangUp);
      if (request.signal.aborted) {
        onHangUp();
      }
    }

    if (isWrite && timeoutMs > SLOW_WRITE_MS) {
      timer = setTimeout(followCaller, SLOW_WRITE_MS);
    } else {
      expireIn(timeoutMs);
    }
    answer().then(succeed, fail);
  });
}
