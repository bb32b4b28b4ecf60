import type { ImdsError } from "./error.ts";

/** Waits before the second to fifth attempts, which puts them about 2, 6, 14 and 30 s after the first. */
const BACKOFF_MS = [2000, 4000, 8000, 16_000];
/** A connection that fails outright usually means "not on Azure", which callers want to hear soon. */
const RECONNECT_MS = [250, 500];
/** After a 410 the service is back within this time. */
const UPDATE_MS = 70_000;
const UPDATE_POLL_MS = 5000;
const MAX_RETRY_AFTER_MS = 60_000;

/** Microsoft's retry rules, for the attempts of one request. */
export class RetrySchedule {
  #backoffs = 0;
  #reconnects = 0;
  #goneSince: number | undefined;

  constructor(
    private readonly retriesNotFound: boolean,
    private readonly random: () => number,
    private readonly maxBaseMs = Infinity,
  ) {}

  /** How long to wait after `error`, or `undefined` to give up. Jitter only lengthens a wait. */
  next(error: ImdsError, now: number, retryAfter: string | null = null): number | undefined {
    const baseMs = this.#baseMs(error, now);
    if (baseMs === undefined) return undefined;
    const askedMs = /^\d+$/.test(retryAfter ?? "") ? Number(retryAfter) * 1000 : Date.parse(retryAfter ?? "") - now;
    if (askedMs > MAX_RETRY_AFTER_MS) return undefined;
    return Math.max(Math.round(Math.min(baseMs, this.maxBaseMs) * (1 + this.random() / 5)), askedMs || 0);
  }

  #baseMs({ reason, status }: ImdsError, now: number): number | undefined {
    if (status === 410) {
      this.#goneSince ??= now;
      return now - this.#goneSince < UPDATE_MS ? UPDATE_POLL_MS : undefined;
    }
    if (reason === "Unreachable") return RECONNECT_MS[this.#reconnects++];
    const retried = reason === "NotFound"
      ? this.retriesNotFound
      : reason === "Throttled" || reason === "Unavailable" || reason === "Timeout";
    return retried ? BACKOFF_MS[this.#backoffs++] : undefined;
  }
}
