/** Shared commits, snapshot pages and watches over a journal. */
import { expired, tooNew, unavailable } from "../api/failures.ts";
import type { Awaitable, Journal } from "./journal.ts";
import type { CallOptions, Change, Entry, Page, PageOptions, Store, Write } from "./store.ts";

/** A watcher holds no more changes than this, however slowly it reads. */
const CHANGES_PER_READ = 64;
const WRITES_PER_COMMIT = 256;

interface Waiting {
  write: Write;
  resolve(revision: number | undefined): void;
  reject(error: unknown): void;
}

export class JournalStore implements Store {
  readonly name: string;
  readonly maxClaims: number | undefined;
  readonly #journal: Journal;
  readonly #gather: (() => Promise<void>) | undefined;
  readonly #queue: Waiting[] = [];
  readonly #sleepers = new Set<() => void>();
  #draining: Promise<void> | undefined;
  #commits = 0;
  #closing: Promise<void> | undefined;

  /** `gather` waits for more writes to arrive before a commit starts. */
  constructor(journal: Journal, gather?: () => Promise<void>) {
    this.name = journal.name;
    this.maxClaims = journal.maxClaims;
    this.#journal = journal;
    this.#gather = gather;
  }

  async #read<T>(options: CallOptions | undefined, read: (journal: Journal) => Awaitable<T>): Promise<T> {
    options?.signal?.throwIfAborted();
    try {
      if (this.#closing) throw new Error("it is closed");
      return await read(this.#journal);
    } catch (error) {
      throw unavailable(this.name, error);
    }
  }

  revision(options?: CallOptions): Promise<number> {
    return this.#read(options, (journal) => journal.head());
  }

  get(key: string, options?: CallOptions): Promise<Entry | undefined> {
    return this.#read(options, (journal) => journal.get(key));
  }

  claims(among?: readonly string[], options?: CallOptions): Promise<string[]> {
    return this.#read(options, (journal) => journal.claims(among));
  }

  async #changesAfter(revision: number, options?: CallOptions): Promise<Change[]> {
    const changes = await this.#read(options, (journal) => journal.changes(revision, CHANGES_PER_READ));
    if (changes.some((change, index) => change.revision !== revision + 1 + index)) throw expired(revision);
    return changes;
  }

  /** Reads today's entries, then undoes every change to that stretch of keys since the wanted revision. */
  async list(prefix: string, options: PageOptions): Promise<Page> {
    const { after = "", limit } = options;
    const head = await this.revision(options);
    const revision = options.revision ?? head;
    if (revision > head) throw tooNew(revision, head);
    const scanned = await this.#read(options, (journal) => journal.scan(prefix, after, limit));
    const last = scanned.length === limit ? scanned[limit - 1]?.key : undefined;

    const undone = new Map<string, Change["previous"]>();
    for (let seen = revision, end = await this.revision(options); seen < end;) {
      const changes = await this.#changesAfter(seen, options);
      if (!changes.length) throw expired(revision);
      for (const { key, previous } of changes) {
        if (key.startsWith(prefix) && key > after && key <= (last ?? key) && !undone.has(key)) {
          undone.set(key, previous);
        }
      }
      seen += changes.length;
    }
    if (!undone.size) return { entries: scanned, revision, next: last };
    const entries = scanned.filter(({ key }) => !undone.has(key));
    for (const [key, previous] of undone) if (previous) entries.push({ key, ...previous });
    entries.sort((a, b) => a.key < b.key ? -1 : 1);
    return { entries: entries.slice(0, limit), revision, next: entries[limit - 1]?.key ?? last };
  }

  commit(write: Write): Promise<number | undefined> {
    return new Promise((resolve, reject) => {
      if (this.#closing) throw unavailable(this.name, "it is closed");
      this.#journal.check?.(write);
      this.#queue.push({ write, resolve, reject });
      this.#draining ??= this.#drain();
    });
  }

  async #drain(): Promise<void> {
    do {
      await this.#gather?.();
      const batch = this.#queue.slice(0, WRITES_PER_COMMIT);
      try {
        const results = await this.#journal.commit(batch.map(({ write }) => write));
        this.#queue.splice(0, results.length).forEach(({ resolve }, index) => resolve(results[index]));
      } catch (error) {
        for (const { reject } of this.#queue.splice(0, batch.length)) reject(unavailable(this.name, error));
      }
      this.#commits++;
      for (const wake of this.#sleepers) wake();
    } while (this.#queue.length);
    this.#draining = undefined;
  }

  #sleep(signal: AbortSignal | undefined): Promise<void> {
    return new Promise((resolve) => {
      const wake = () => {
        clearTimeout(timer);
        this.#sleepers.delete(wake);
        signal?.removeEventListener("abort", wake);
        resolve();
      };
      const timer = this.#journal.pollIntervalMs && setTimeout(wake, this.#journal.pollIntervalMs);
      this.#sleepers.add(wake);
      signal?.addEventListener("abort", wake);
    });
  }

  async *watch(prefix: string, revision: number, { signal }: CallOptions = {}): AsyncIterable<Change> {
    const ended = () => this.#closing || signal?.aborted;
    while (!ended()) {
      const commits = this.#commits;
      const changes = await this.#changesAfter(revision).catch((error) => ended() ? [] : Promise.reject(error));
      for (const change of changes) if (change.key.startsWith(prefix) && !ended()) yield change;
      revision += changes.length;
      if (changes.length < CHANGES_PER_READ && commits === this.#commits && !ended()) await this.#sleep(signal);
    }
  }

  close(): Promise<void> {
    return this.#closing ??= (async () => {
      await this.#draining;
      for (const wake of this.#sleepers) wake();
      await this.#journal.close();
    })();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
