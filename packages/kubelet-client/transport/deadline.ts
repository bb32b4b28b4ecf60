import { KubeletError } from "../errors.ts";

/** How long a call may wait. */
export interface CallOptions {
  /** Aborts the call, and closes any stream that it returned. The call then throws the signal's reason. */
  signal?: AbortSignal | undefined;
  /** The time allowed; for a stream, until it opens. `Infinity` is no limit. Default: the client's, which is 30 s. */
  timeoutMs?: number | undefined;
}

export const DEFAULT_TIMEOUT_MS = 30_000;
/** A longer delay overflows, and the timer fires at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Checks a numeric option that must be above zero. */
export function positive(name: string, value: number): number {
  if (typeof value === "number" && value > 0) {
    return value;
  }
  throw new RangeError(`Cannot use ${value} as ${name}: it must be a number above 0`);
}

/** A signal that aborts with any of its parents, or when time runs out. */
export class Deadline {
  readonly #controller = new AbortController();
  readonly #parents: readonly (AbortSignal | undefined)[];
  readonly #follow = () => this.abort(this.#parents.find((parent) => parent?.aborted)?.reason);
  #timer: ReturnType<typeof setTimeout> | undefined;
  readonly signal: AbortSignal = this.#controller.signal;

  constructor(parents: readonly (AbortSignal | undefined)[], timeoutMs: number, expired?: () => Error) {
    this.#parents = parents;
    this.startTimer(timeoutMs, expired);
    if (parents.some((parent) => parent?.aborted)) {
      this.#follow();
      return;
    }
    for (const parent of parents) {
      parent?.addEventListener("abort", this.#follow);
    }
  }

  startTimer(ms: number, expired = (): Error => new KubeletError("Timeout", `no reply within ${ms} ms`)): void {
    this.stopTimer();
    if (positive("timeoutMs", ms) <= LONGEST_TIMER_MS) {
      this.#timer = setTimeout(() => this.abort(expired()), ms);
    }
  }

  /** Stops the clock but goes on following the parents, as an open stream needs. */
  stopTimer(): void {
    clearTimeout(this.#timer);
  }

  abort(reason: unknown): void {
    this.release();
    this.#controller.abort(reason);
  }

  release(): void {
    this.stopTimer();
    for (const parent of this.#parents) {
      parent?.removeEventListener("abort", this.#follow);
    }
  }
}

/** Stops waiting for code that may ignore the signal. A result that comes too late goes to `discard`. */
export function abortable<T>(work: T | Promise<T>, signal: AbortSignal, discard?: (late: T) => void): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) {
      abort();
    } else {
      signal.addEventListener("abort", abort);
    }
    Promise.resolve(work).then((value) => signal.aborted ? discard?.(value) : resolve(value)).catch(reject)
      .finally(() => signal.removeEventListener("abort", abort));
  });
}

export function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    const deadline = new Deadline([signal], ms);
    const settle = () => signal?.aborted ? reject(signal.reason) : resolve();
    if (deadline.signal.aborted) {
      settle();
    } else {
      deadline.signal.addEventListener("abort", settle);
    }
  });
}
