/** The store in etcd. Each write is one transaction, and etcd's revision is its own. */
import { expired, messageOf, outcomeUnknown, tooLarge, tooNew, unavailable } from "../api/failures.ts";
import {
  decode,
  encode,
  type EtcdClient,
  EtcdRefusal,
  hadNoEffect,
  isOversized,
  type KeyValue,
  type Reply,
} from "./etcd_client.ts";
import { SharedReads } from "./etcd_reads.ts";
import { isCompacted, watchEtcd } from "./etcd_watch.ts";
import { slices } from "./slices.ts";
import {
  type CallOptions,
  type Change,
  endOf,
  type Entry,
  type Page,
  type PageOptions,
  startOf,
  type Store,
  type Write,
} from "./store.ts";

/** etcd allows a transaction 128 operations, and a nested one what its parent leaves of those. */
const OPERATIONS_PER_LEVEL = 60;
const CLAIMS_PER_READ = 10_000;

export class EtcdStore implements Store {
  readonly name: string;
  readonly maxClaims = OPERATIONS_PER_LEVEL ** 2;
  readonly #client: EtcdClient;
  readonly #reads: SharedReads;
  readonly #entries: string;
  readonly #claims: string;
  readonly #historyLimit: number;
  readonly #closed = new AbortController();
  readonly #commits = new Set<Promise<unknown>>();
  #compacted = 0;

  constructor(name: string, client: EtcdClient, prefix: string, historyLimit: number) {
    this.name = name;
    this.#client = client;
    this.#reads = new SharedReads(client);
    this.#entries = `${prefix}entries/`;
    this.#claims = `${prefix}claims/`;
    this.#historyLimit = historyLimit;
  }

  #fail(error: unknown, options: CallOptions | undefined): never {
    options?.signal?.throwIfAborted();
    throw unavailable(this.name, error);
  }

  #read(path: string, body: object, options: CallOptions | undefined): Promise<Reply> {
    return this.#client.call(path, body, { signal: options?.signal }).catch((error) => this.#fail(error, options));
  }

  #entry({ key, value, mod_revision }: KeyValue): Entry {
    return { key: decode(key).slice(this.#entries.length), value: decode(value), revision: Number(mod_revision) };
  }

  async revision(options?: CallOptions): Promise<number> {
    return Number(
      (await this.#read("kv/range", { key: encode(this.#entries), count_only: true }, options)).header.revision,
    );
  }

  async get(key: string, options?: CallOptions): Promise<Entry | undefined> {
    const found = await this.#reads.get(this.#entries + key, options?.signal).catch((e) => this.#fail(e, options));
    return found && this.#entry(found);
  }

  async list(prefix: string, options: PageOptions): Promise<Page> {
    const { limit, revision } = options;
    const range = {
      key: encode(this.#entries + startOf(prefix, options.after)),
      range_end: encode(this.#entries + endOf(prefix)),
    };
    try {
      const { header, kvs = [], more } = await this.#read("kv/range", { ...range, limit, revision }, options);
      const entries = kvs.map((kv) => this.#entry(kv));
      return { entries, revision: revision ?? Number(header.revision), next: more ? entries.at(-1)?.key : undefined };
    } catch (error) {
      const { cause } = error as Error;
      if (!(cause instanceof EtcdRefusal)) throw error;
      if (isCompacted(cause)) throw expired(revision ?? 0);
      if (cause.message.includes("future revision")) throw tooNew(revision ?? 0, await this.revision(options));
      if (isOversized(cause) && limit > 1) {
        return this.list(prefix, { ...options, limit: Math.ceil(limit / 4) });
      }
      throw error;
    }
  }

  async claims(among?: readonly string[], options?: CallOptions): Promise<string[]> {
    const nameOf = ({ key }: KeyValue) => decode(key).slice(this.#claims.length);
    if (among && among.length <= OPERATIONS_PER_LEVEL) {
      const success = among.map((claim) => ({ request_range: { key: encode(this.#claims + claim), keys_only: true } }));
      const { responses = [] } = await this.#read("kv/txn", { success }, options);
      return responses.flatMap(({ response_range }) => response_range?.kvs ?? []).map(nameOf);
    }
    const held: string[] = [];
    const range = { range_end: encode(endOf(this.#claims)), limit: CLAIMS_PER_READ, keys_only: true };
    for (let more = true; more;) {
      const page = await this.#read(
        "kv/range",
        { ...range, key: encode(this.#claims + startOf("", held.at(-1))) },
        options,
      );
      held.push(...(page.kvs ?? []).map(nameOf));
      more = !!page.more;
    }
    const wanted = among && new Set(among);
    return held.filter((claim) => wanted?.has(claim) ?? true);
  }

  /** Conditions under which the claims are free, or nothing if one is held. */
  async #freeIf(claims: readonly string[]): Promise<object[] | undefined> {
    const keys = claims.map((claim) => this.#claims + claim).sort();
    if (keys.length <= OPERATIONS_PER_LEVEL) {
      return keys.map((key) => ({ key: encode(key), target: "MOD", mod_revision: 0 }));
    }
    // Too many to name. They are free if they were at some revision, and nothing among them was written since.
    const mod_revision = await this.revision() + 1;
    if ((await this.claims(claims)).length) return;
    return slices(keys, Math.ceil(keys.length / OPERATIONS_PER_LEVEL)).map((run) => {
      return {
        key: encode(run[0]!),
        range_end: encode(`${run.at(-1)}\0`),
        target: "MOD",
        result: "LESS",
        mod_revision,
      };
    });
  }

  commit(write: Write): Promise<number | undefined> {
    if (this.#closed.signal.aborted) return Promise.reject(unavailable(this.name, "it is closed"));
    const committing = this.#commit(write).finally(() => this.#commits.delete(committing));
    this.#commits.add(committing);
    return committing;
  }

  async #commit({ key: name, expect, value, claim, release }: Write): Promise<number | undefined> {
    const key = encode(this.#entries + name);
    const free = await this.#freeIf(claim);
    if (!free) return;
    const changes = [
      ...release.map((claim) => ({ request_delete_range: { key: encode(this.#claims + claim) } })),
      ...claim.map((claim) => ({ request_put: { key: encode(this.#claims + claim), value: encode(name) } })),
    ];
    const transaction = {
      compare: [{ key, target: "MOD", mod_revision: expect }, ...free],
      success: [
        value === undefined ? { request_delete_range: { key } } : { request_put: { key, value: encode(value) } },
        ...changes.length <= OPERATIONS_PER_LEVEL
          ? changes
          : slices(changes, OPERATIONS_PER_LEVEL).map((success) => ({ request_txn: { success } })),
      ],
    };
    let reply: Reply;
    try {
      reply = await this.#client.call("kv/txn", transaction, { isWrite: true });
    } catch (error) {
      if (isOversized(error)) {
        throw tooLarge(messageOf(error));
      }
      if (hadNoEffect(error)) throw unavailable(this.name, error);
      // It is never sent twice. If its value is there now, it was stored; anything else proves nothing.
      const stored = await this.get(name).catch(() => undefined);
      if (stored && stored.value === value && stored.revision > expect) return stored.revision;
      throw outcomeUnknown(this.name, error);
    }
    if (!reply.succeeded) return;
    const revision = Number(reply.header.revision);
    await this.#trim(revision);
    return revision;
  }

  async #trim(head: number): Promise<void> {
    const revision = head - this.#historyLimit;
    if (revision - this.#compacted < this.#historyLimit / 10) return;
    this.#compacted = revision;
    // It fails when another process compacted first. After any other failure, the next one makes up for it.
    await this.#client.call("kv/compaction", { revision }, { isWrite: true }).catch(() => {});
  }

  watch(prefix: string, revision: number, { signal }: CallOptions = {}): AsyncIterable<Change> {
    const ended = signal ? AbortSignal.any([signal, this.#closed.signal]) : this.#closed.signal;
    return watchEtcd(this.#client, this.#entries, prefix, revision, ended);
  }

  async close(): Promise<void> {
    this.#closed.abort();
    await Promise.allSettled(this.#commits);
    await this.#client.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
