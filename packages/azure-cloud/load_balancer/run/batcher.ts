import { abortable } from "../../async/deadline.ts";

interface Waiter<Job, Result> {
  job: Job;
  signal: AbortSignal;
  settle(result: Promise<Result>): void;
}

/**
 * Runs one batch at a time, made of the jobs that came in during the last. So writers in one process never race, and
 * the busier it gets, the more Services share each read and write. Jobs with the same key keep their order.
 */
export class Batcher<Job extends { key: string }, Result> {
  readonly #run: (jobs: Job[], signal: AbortSignal) => Promise<Result[]>;
  readonly #waiting: Waiter<Job, Result>[] = [];
  #isRunning = false;

  /** `run` gives one result for each job. Its signal fires once every caller has given up. */
  constructor(run: (jobs: Job[], signal: AbortSignal) => Promise<Result[]>) {
    this.#run = run;
  }

  submit(job: Job, signal: AbortSignal): Promise<Result> {
    const result = new Promise<Result>((settle) => this.#waiting.push({ job, signal, settle }));
    if (!this.#isRunning) {
      this.#isRunning = true;
      queueMicrotask(() => this.#drain());
    }
    return abortable(result, signal);
  }

  async #drain(): Promise<void> {
    for (let batch = this.#take(); batch.length > 0; batch = this.#take()) {
      const abandoned = new AbortController();
      const check = () => {
        if (batch.every(({ signal }) => signal.aborted)) abandoned.abort(batch[0]?.signal.reason);
      };
      for (const { signal } of batch) signal.addEventListener("abort", check, { once: true });
      const results = this.#run(batch.map(({ job }) => job), abandoned.signal);
      batch.forEach(({ settle }, index) => settle(results.then((all) => all[index]!)));
      await results.catch(() => {});
      for (const { signal } of batch) signal.removeEventListener("abort", check);
    }
    this.#isRunning = false;
  }

  /** Takes the first waiting job of each key, and drops those whose caller has given up. */
  #take(): Waiter<Job, Result>[] {
    const batch = new Map<string, Waiter<Job, Result>>();
    for (const waiter of this.#waiting.splice(0).filter(({ signal }) => !signal.aborted)) {
      if (batch.has(waiter.job.key)) this.#waiting.push(waiter);
      else batch.set(waiter.job.key, waiter);
    }
    return [...batch.values()];
  }
}
