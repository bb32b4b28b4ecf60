import type { Clock } from "../time/clock.ts";
import { abortable } from "../time/deadline.ts";

/** A little over a second, since requests that leave a second apart may arrive closer together. */
const WINDOW_MS = 1050;

/** Starts requests in order of arrival, within a rate and a limit on how many run at once. */
export class Limiter {
  readonly #starts: number[] = [];
  readonly #running = new Set<Promise<unknown>>();
  #queue: Promise<unknown> = Promise.resolve();

  constructor(private readonly clock: Clock, private readonly perSecond: number, private readonly atOnce = Infinity) {}

  async run<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    const turn = this.#queue.then(async () => {
      await this.#waitForRoom(signal);
      const result = work();
      const running: Promise<unknown> = result.catch(() => {}).then(() => this.#running.delete(running));
      this.#running.add(running);
      // Returning the promise itself would hold up the queue until the work ends.
      return { result };
    });
    this.#queue = turn.catch(() => {});
    const { result } = await abortable(turn, signal);
    return await result;
  }

  async #waitForRoom(signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    while (this.#running.size >= this.atOnce) {
      await abortable(Promise.race(this.#running), signal);
    }
    const [oldestStart] = this.#starts;
    if (oldestStart !== undefined && this.#starts.length >= this.perSecond) {
      const waitMs = Math.min(oldestStart + WINDOW_MS - this.clock.now(), WINDOW_MS);
      if (waitMs > 0) {
        await this.clock.sleep(waitMs, signal);
      }
      this.#starts.shift();
    }
    this.#starts.push(this.clock.now());
  }
}
