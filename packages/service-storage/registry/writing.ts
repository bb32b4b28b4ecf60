/** One write, from reading the stored object to the conditional commit, repeated when another writer gets in first. */
import { StaleView } from "../allocation/ledger.ts";
import { alreadyExists, conflict, notFound, tooLarge } from "../api/failures.ts";
import { type ApiObject, timestamp } from "../api/meta.ts";
import { fitsIn } from "../encoding/text.ts";
import { decode } from "../schema/decode.ts";
import type { Entry } from "../stores/store.ts";
import type { Backend } from "./backend.ts";
import { checkPreconditions, continueLife, markForDeletion, sameOwnership, startLife } from "./lifecycle.ts";
import type { DeleteOptions, WriteOptions } from "./options.ts";
import { keyOf, parseStored, present } from "./stored.ts";
import type { Strategy } from "./strategy.ts";

const MAX_ATTEMPTS = 100;
/** What etcd takes by default. */
const MAX_STORED_BYTES = 1.5 * 1024 * 1024;

export interface Proposal<T> {
  namespace: string;
  name: string;
  /** `create` and `restore` need the name to be free. `restore` also keeps the object's identity and status. */
  mode: "create" | "restore" | "update";
  /** Makes a new object to store in place of `old`. It may run several times, and must leave `old` as it is. */
  propose(old: T | undefined, now: string): T;
}

export interface Written<T> {
  object: T;
  outcome: "created" | "updated" | "deleted";
}

export class Writing<T extends ApiObject> {
  readonly #backend: Backend;
  readonly #strategy: Strategy<T>;

  constructor(backend: Backend, strategy: Strategy<T>) {
    this.#backend = backend;
    this.#strategy = strategy;
  }

  /** Runs `attempt` until it gives a result, which it does not when a commit's condition failed. */
  #retry(
    namespace: string,
    name: string,
    attempt: (key: string, count: number) => Promise<Written<T> | undefined>,
  ): Promise<Written<T>> {
    const { resource } = this.#strategy;
    const key = keyOf(resource, namespace, name);
    return this.#backend.inTurn(key, async () => {
      for (let count = 0; count < MAX_ATTEMPTS; count++) {
        const written = await attempt(key, count);
        if (written) return written;
      }
      throw conflict(resource, name, `other writers got in first ${MAX_ATTEMPTS} times; try again`);
    });
  }

  save(proposal: Proposal<T>, options: WriteOptions): Promise<Written<T>> {
    const { store, ledger } = this.#backend;
    return this.#retry(proposal.namespace, proposal.name, async (key, count) => {
      // A first try at creation skips the read: the commit's condition tells whether the name is free.
      const mustRead = proposal.mode === "update" || count > 0 || options.dryRun;
      const entry = mustRead ? await store.get(key, options) : undefined;
      // One collision can be bad luck. After two, the view of the claims is probably behind.
      const isFresh = count > 1;
      if (isFresh) await ledger.refresh();
      try {
        return await this.#attempt(key, entry, proposal, options, isFresh);
      } catch (error) {
        if (!(error instanceof StaleView)) throw error;
        await ledger.refresh();
        return await this.#attempt(key, entry, proposal, options, true);
      }
    });
  }

  async #attempt(
    key: string,
    entry: Entry | undefined,
    { mode, name, propose }: Proposal<T>,
    options: WriteOptions,
    isFresh: boolean,
  ): Promise<Written<T> | undefined> {
    const strategy = this.#strategy;
    const now = timestamp(this.#backend.now());
    const old = entry && mode === "update" ? parseStored<T>(entry) : undefined;
    const next = propose(old, now);
    if (old) continueLife(strategy.resource, next.metadata, old.metadata);
    else if (mode !== "restore") startLife(next.metadata, now);

    const held = old ? strategy.claimsOf(old) : [];
    const picker = await this.#backend.ledger.picker(held, strategy.claimsOf(next), isFresh, options);
    try {
      const warnings = new Set<string>();
      strategy.admit(next, old, {
        picker,
        restoring: mode === "restore",
        dryRun: !!options.dryRun,
        warn: (text) => warnings.add(text),
      });
      if (entry && !old) throw alreadyExists(strategy.resource, name);
      const written = await this.#commit(key, entry, old, next, held, options);
      if (!written) return;
      strategy.setDefaultsOnRead(written.object);
      for (const text of warnings) options.onWarning?.(text);
      return written;
    } finally {
      picker.done();
    }
  }

  /** A fresh copy in canonical form, and its JSON. */
  #serialise(object: T, metadata: Partial<ApiObject["metadata"]> = {}): { object: T; value: string } {
    const versionless = { ...object, metadata: { ...object.metadata, resourceVersion: undefined, ...metadata } };
    const copy = decode<T>(this.#strategy.schema, versionless), value = JSON.stringify(copy);
    if (!fitsIn(value, MAX_STORED_BYTES)) {
      throw tooLarge(`a stored object is limited to ${MAX_STORED_BYTES} bytes`);
    }
    return { object: copy, value };
  }

  /** Stores `next`, or deletes the object if it was waiting for the finalizers that `next` no longer has. */
  async #commit(
    key: string,
    entry: Entry | undefined,
    old: T | undefined,
    next: T,
    held: string[],
    { dryRun, signal }: WriteOptions,
  ): Promise<Written<T> | undefined> {
    const strategy = this.#strategy;
    const expect = entry?.revision ?? 0;
    let { object, value } = this.#serialise(next);
    if (entry && old && value.length === entry.value.length && sameOwnership(next.metadata, old.metadata)) {
      // A write that changes only when its manager last wrote changes nothing.
      const timeless = this.#serialise(next, { managedFields: old.metadata.managedFields });
      if (timeless.value === entry.value) ({ object, value } = timeless);
    }
    const isFinished = !!old?.metadata.deletionTimestamp && !next.metadata.finalizers;
    let revision: number | undefined = expect;
    if (!dryRun && (isFinished || value !== entry?.value)) {
      const wanted = new Set(isFinished ? [] : strategy.claimsOf(next));
      const { name, maxClaims = Infinity } = this.#backend.store;
      if (wanted.size > maxClaims) throw tooLarge(`in ${name}, a Service may hold ${maxClaims} addresses and ports`);
      const release = held.filter((claim) => !wanted.delete(claim));
      signal?.throwIfAborted();
      revision = await this.#backend.ledger.commit({
        key,
        expect,
        value: isFinished ? undefined : value,
        claim: [...wanted],
        release,
      });
      if (revision === undefined) return;
    }
    if (revision) object.metadata.resourceVersion = String(isFinished ? expect : revision);
    return { object, outcome: isFinished ? "deleted" : old ? "updated" : "created" };
  }

  remove(namespace: string, name: string, options: DeleteOptions): Promise<Written<T>> {
    const strategy = this.#strategy;
    return this.#retry(namespace, name, async (key) => {
      const entry = await this.#backend.store.get(key, options);
      if (!entry) throw notFound(strategy.resource, name);
      const old = parseStored<T>(entry);
      checkPreconditions(strategy.resource, old.metadata, options.preconditions);
      const held = strategy.claimsOf(old);
      if (old.metadata.finalizers) {
        const next = parseStored<T>(entry);
        markForDeletion(next.metadata, timestamp(this.#backend.now()));
        return this.#commit(key, entry, old, next, held, options);
      }
      options.signal?.throwIfAborted();
      const write = { key, expect: entry.revision, value: undefined, claim: [], release: held };
      const revision = options.dryRun ? entry.revision : await this.#backend.ledger.commit(write);
      return revision ? { object: present(strategy, { value: entry.value, revision }), outcome: "deleted" } : undefined;
    });
  }
}
