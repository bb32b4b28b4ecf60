import { MAX_TIMER_MS } from "./clock.ts";

/** How long a call may wait. */
export interface CallOptions {
  /** Ends the call, which then rejects with the signal's reason. */
  signal?: AbortSignal | undefined;
  /** Limit on the whole call, retries included. Defaults to the client's `timeoutMs`. */
  timeoutMs?: number | undefined;
}

/** Returns `ms`, or throws unless it is a positive duration. */
export function positiveMs(name: string, ms: number): number {
  if (typeof ms === "number" && ms > 0) {
    return ms;
  }
  throw new RangeError(`Cannot use ${name} ${String(ms)}: expected a positive number of milliseconds`);
}

const abortListeners = new WeakMap<AbortSignal, Set<() => void>>();

/**
 * Calls `listener` on abort, and returns the function that cancels this. Thousands of calls may share one signal, and
 * `addEventListener` scans for duplicates each time, so each signal gets only one real listener.
 */
function onAbort(signal: AbortSignal, listener: () => void): () => void {
  const listeners = abortListeners.get(signal) ?? new Set();
  if (!abortListeners.has(signal)) {
    abortListeners.set(signal, listeners);
    signal.addEventListener("abort", () => listeners.forEach((call) => call()), { once: true });
  }
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Settles as `promise` does, or rejects as soon as `signal` aborts. */
export function abortable<T>(promise: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) {
    return promise;
  }
  return new Promise((resolve, reject) => {
    const forget = onAbort(signal, () => reject(signal.reason));
    if (signal.aborted) {
      reject(signal.reason);
    }
    promise.then(resolve, reject).finally(forget);
  });
}

/** Runs `work` with a signal that follows the caller's, and aborts with `expired()` after `timeoutMs` of real time. */
export async function withDeadline<T>(
  { signal, timeoutMs }: { signal?: AbortSignal | undefined; timeoutMs: number },
  expired: () => Error,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  positiveMs("timeoutMs", timeoutMs);
  signal?.throwIfAborted();
  const controller = new AbortController();
  const forget = signal && onAbort(signal, () => controller.abort(signal.reason));
  const timer = setTimeout(() => controller.abort(expired()), Math.min(timeoutMs, MAX_TIMER_MS));
  try {
    return await abortable(work(controller.signal), controller.signal);
  } finally {
    clearTimeout(timer);
    forget?.();
  }
}
