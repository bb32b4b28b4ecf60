/** The store that lives in one process's memory. */
import type { Journal } from "./journal.ts";
import { JournalStore } from "./journal_store.ts";
import {
  type Change,
  type Entry,
  historyLimitOf,
  startOf,
  type Store,
  type StoreOptions,
  type Write,
} from "./store.ts";

/** History is also cut to about this many characters, so that large objects cannot fill the heap. */
const MAX_HISTORY_SIZE = 64 * 1024 * 1024;

/** Where `key` is or belongs. */
function positionOf(sorted: string[], key: string): number {
  let low = 0;
  for (let high = sorted.length; low < high;) {
    const middle = (low + high) >>> 1;
    if (sorted[middle]! < key) low = middle + 1;
    else high = middle;
  }
  return low;
}

class MemoryJournal implements Journal {
  readonly name = "the memory store";
  readonly #historyLimit: number;
  readonly #entries = new Map<string, Entry>();
  readonly #claims = new Set<string>();
  readonly #log = new Map<number, Change>();
  /** The keys in order, from the first scan on. */
  #sorted: string[] | undefined;
  #head = 0;
  #historySize = 0;

  constructor(options: StoreOptions) {
    this.#historyLimit = historyLimitOf(options);
  }

  head(): number {
    return this.#head;
  }

  get(key: string): Entry | undefined {
    return this.#entries.get(key);
  }

  scan(prefix: string, after: string, limit: number): Entry[] {
    const keys = this.#sorted ??= [...this.#entries.keys()].sort();
    const low = positionOf(keys, startOf(prefix, after));
    return keys.slice(low, low + limit).filter((key) => key.startsWith(prefix)).map((key) => this.#entries.get(key)!);
  }

  claims(among: readonly string[] | undefined): string[] {
    return among?.filter((claim) => this.#claims.has(claim)) ?? [...this.#claims];
  }

  changes(revision: number, limit: number): Change[] {
    const first = Math.max(revision, this.#head - this.#log.size) + 1;
    return Array.from({ length: Math.min(limit, this.#head - first + 1) }, (_, index) => this.#log.get(first + index)!);
  }

  commit(writes: readonly Write[]): (number | undefined)[] {
    return writes.map(({ key, expect, value, claim, release }) => {
      const old = this.#entries.get(key);
      if ((old?.revision ?? 0) !== expect || this.claims(claim).length) return undefined;
      const revision = ++this.#head;
      if (value === undefined) this.#entries.delete(key);
      else this.#entries.set(key, { key, value, revision });
      if (!old && value !== undefined) this.#sorted?.splice(positionOf(this.#sorted, key), 0, key);
      if (old && value === undefined) this.#sorted?.splice(positionOf(this.#sorted, key), 1);
      for (const name of release) this.#claims.delete(name);
      for (const name of claim) this.#claims.add(name);
      this.#record({ key, revision, value, previous: old && { value: old.value, revision: old.revision } });
      return revision;
    });
  }

  #record(change: Change): void {
    this.#log.set(change.revision, change);
    this.#historySize += change.previous?.value.length ?? 0;
    while (this.#log.size > this.#historyLimit || this.#historySize > MAX_HISTORY_SIZE) {
      const oldest = this.#head - this.#log.size + 1;
      this.#historySize -= this.#log.get(oldest)?.previous?.value.length ?? 0;
      this.#log.delete(oldest);
    }
  }

  close(): void {}
}

/** Makes an empty store in this process's memory. A registry that is given no store makes one of these. */
export function memoryStore(options: StoreOptions = {}): Store {
  return new JournalStore(new MemoryJournal(options));
}
