import type { Clock } from "../time/clock.ts";

/** A clock whose `sleep` moves time forward instead of waiting. */
export class VirtualClock implements Clock {
  /** The length of every sleep so far. */
  readonly sleeps: number[] = [];
  #now: number;

  /** Starts at `startMs`, by default the real time. */
  constructor(startMs: number = Date.now()) {
    this.#now = startMs;
  }

  /** Milliseconds since the epoch. */
  now(): number {
    return this.#now;
  }

  /** Moves time forward. */
  advance(ms: number): void {
    this.#now += ms;
  }

  /** Lets pending I/O run, then moves time to the end of the sleep. Sleeps that overlap do not add up. */
  async sleep(ms: number, signal?: AbortSignal): Promise<void> {
    signal?.throwIfAborted();
    this.sleeps.push(ms);
    const end = this.#now + ms;
    await new Promise((resolve) => setTimeout(resolve, 0));
    signal?.throwIfAborted();
    this.#now = Math.max(this.#now, end);
  }
}
