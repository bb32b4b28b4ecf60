/** A journal in Deno KV. Each commit is conditional on one head key, so that revisions have no gaps. */
import { expired, outcomeUnknown } from "../api/failures.ts";
import type { Journal } from "./journal.ts";
import { checkSize, planBatch } from "./kv_batch.ts";
import type { KvKey } from "./kv_database.ts";
import type { KvLayout, LogRecord, Version } from "./kv_layout.ts";
import { slices } from "./slices.ts";
import { type Change, endOf, type Entry, startOf, type Write } from "./store.ts";

const MAX_RACES = 200;
const RECORDS_PER_TRIM = 500;

export interface KvSettings {
  name: string;
  historyLimit: number;
  pollIntervalMs: number;
  /** Whether closing the journal closes the database. */
  ownsDatabase: boolean;
}

export class KvJournal implements Journal {
  readonly name: string;
  readonly pollIntervalMs: number;
  readonly maxClaims = 980;
  readonly #layout: KvLayout;
  readonly #settings: KvSettings;
  /** The log is known to be gone up to this revision. */
  #trimmed = 0;

  constructor(layout: KvLayout, settings: KvSettings) {
    this.name = settings.name;
    this.pollIntervalMs = settings.pollIntervalMs;
    this.#layout = layout;
    this.#settings = settings;
  }

  async head(): Promise<number> {
    const [head] = await this.#layout.read([this.#layout.key("head")]);
    return Number(head?.value);
  }

  async #entry(key: string, version: Version): Promise<Entry> {
    const value = await this.#layout.text(version);
    if (value === undefined) throw new Error(`a part of ${key} is missing`);
    return { key, value, revision: version.revision };
  }

  async get(key: string): Promise<Entry | undefined> {
    const [found] = await this.#layout.read([this.#layout.key("entry", key)]);
    return found?.value ? await this.#entry(key, found.value as Version) : undefined;
  }

  async scan(prefix: string, after: string, limit: number): Promise<Entry[]> {
    const layout = this.#layout;
    const found = await layout.range(
      layout.key("entry", startOf(prefix, after)),
      layout.key("entry", endOf(prefix)),
      limit,
    );
    return await Promise.all(found.map(({ key, value }) => this.#entry(String(key.at(-1)), value as Version)));
  }

  async claims(among: readonly string[] | undefined): Promise<string[]> {
    const layout = this.#layout;
    const found = among
      ? await layout.read(among.map((claim) => layout.key("claim", claim)))
      : await layout.range(layout.key("claim", ""), layout.key("claim", endOf("")));
    return found.filter(({ versionstamp }) => versionstamp).map(({ key }) => String(key.at(-1)));
  }

  async changes(after: number, limit: number): Promise<Change[]> {
    const layout = this.#layout;
    const load = async (version: Version) => await layout.text(version) ?? Promise.reject(expired(after));
    const found = await layout.range(layout.key("log", after + 1), layout.key("log", Infinity), limit);
    return await Promise.all(found.map(async (record) => {
      const revision = Number(record.key.at(-1));
      const { key, value, previous } = record.value as LogRecord;
      return {
        key,
        revision,
        value: value === undefined ? undefined : await load({ revision, value }),
        previous: previous && { revision: previous.revision, value: await load(previous) },
      };
    }));
  }

  check(write: Write): void {
    checkSize(write, this.#layout);
  }

  async commit(writes: readonly Write[]): Promise<(number | undefined)[]> {
    const layout = this.#layout;
    const key = layout.key("head");
    for (let race = 0; race < MAX_RACES; race++) {
      const [head] = await layout.read([key]);
      await this.#trim(Number(head?.value));
      const { results, mutations } = await planBatch(layout, Number(head?.value), writes);
      if (!mutations.length) return results;
      const atomic = layout.kv.atomic();
      atomic.check({ key, versionstamp: head?.versionstamp ?? null });
      for (const [key, value] of mutations) value === undefined ? atomic.delete(key) : atomic.set(key, value);
      const ok = await layout.commit(atomic).catch((error) => Promise.reject(outcomeUnknown(this.name, error)));
      if (ok) return results;
      await new Promise((resolve) => setTimeout(resolve, Math.random() * Math.min(race, 20)));
    }
    throw new Error(`other processes committed first ${MAX_RACES} times`);
  }

  /** Drops old log records, and the chunks that only they name. Any process may do so at any time. */
  async #trim(head: number): Promise<void> {
    const layout = this.#layout;
    const { historyLimit } = this.#settings;
    const horizon = head - historyLimit;
    if (horizon - this.#trimmed < Math.min(100, historyLimit / 10)) return;
    const old = await layout.range(layout.key("log", 0), layout.key("log", horizon + 1), RECORDS_PER_TRIM);
    const keys = old.flatMap(({ key, value }) => {
      const { previous } = value as LogRecord;
      return [...previous ? layout.chunkKeys(previous) : [], key as KvKey];
    });
    for (const some of slices(keys, RECORDS_PER_TRIM)) {
      const atomic = layout.kv.atomic();
      for (const key of some) atomic.delete(key);
      if (!await layout.commit(atomic)) return;
    }
    if (old.length < RECORDS_PER_TRIM) this.#trimmed = horizon;
  }

  close(): void {
    if (this.#settings.ownsDatabase) this.#layout.kv.close();
  }
}
