import type { ImdsError } from "../errors.ts";

/** Waits before the second to fifth attempts, which puts them about 2, 6, 14 and 30 s after the first. */
const BACKOFF_MS = [2000, 4000, 8000, 16_000];
/** A connection that fails outright usually means "not on Azure", which callers want to hear soon. */
const RECONNECT_MS = [250, 500];
/** After a 410 the service is back within this time. */
const UPDATE_MS = 70_000;
const UPDATE_POLL_MS = 5000;
const MAX_RETRY_AFTER_MS = 60_000;
const MAX_JITTER = 0.2;

/** The wait that a `Retry-After` header asks for, in seconds or as a date. It is 0 for any other text. */
function retryAfterMs(header: string, now: number): number {
  if (/^\d+$/.test(header)) {
    return Number(header) * 1000;
  }
  return Date.parse(header) - now || 0;
}

/** Microsoft's retry rules, for the attempts of one request. */
export class RetrySchedule {
  /** The waits that have not been used yet. */
  readonly #backoffs = [...BACKOFF_MS];
  readonly #reconnects = [...RECONNECT_MS];
  #goneSince: number | undefined;

  constructor(
    private readonly retriesNotFound: boolean,
    private readonly random: () => number,
    private readonly maxBaseMs = Infinity,
  ) {}

  /** How long to wait after `error`, or `undefined` to give up. Jitter only lengthens a wait. */
  next(error: ImdsError, now: number, retryAfter: string | null = null): number | undefined {
    const baseMs = this.#baseMs(error, now);
    if (baseMs === undefined) {
      return undefined;
    }
    const askedMs = retryAfterMs(retryAfter ?? "", now);
    if (askedMs > MAX_RETRY_AFTER_MS) {
      return undefined;
    }
    const jitter = 1 + this.random() * MAX_JITTER;
    const waitMs = Math.round(Math.min(baseMs, this.maxBaseMs) * jitter);
    return Math.max(waitMs, askedMs);
  }

  #baseMs({ reason, status }: ImdsError, now: number): number | undefined {
    if (status === 410) {
      this.#goneSince ??= now;
      return now - this.#goneSince < UPDATE_MS ? UPDATE_POLL_MS : undefined;
    }
    if (reason === "Unreachable") {
      return this.#reconnects.shift();
    }
    const isTransient = reason === "Throttled" || reason === "Unavailable" || reason === "Timeout";
    if (isTransient || (reason === "NotFound" && this.retriesNotFound)) {
      return this.#backoffs.shift();
    }
    return undefined;
  }
}
