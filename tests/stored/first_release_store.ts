/** A store as a user of the first release would write it: it has that release's members and parameters, and no others. */
import {
  type CallOptions,
  type Change,
  type Entry,
  type PageOptions,
  StatusError,
  type Write,
} from "@kube-ts/service-storage";

/** Keeps every change for ever, and works out the entries from them. */
export class FirstReleaseStore {
  readonly name = "a user's store";
  readonly #log: Change[] = [];
  readonly #claims = new Set<string>();
  readonly #events = new EventTarget();
  #isClosed = false;

  #entriesAt(revision: number) {
    const entries = new Map<string, Entry>();
    for (const { key, value, revision: written } of this.#log.slice(0, revision)) {
      if (value === undefined) {
        entries.delete(key);
      } else {
        entries.set(key, { key, value, revision: written });
      }
    }
    return entries;
  }

  revision() {
    return Promise.resolve(this.#log.length);
  }

  get(key: string) {
    return Promise.resolve(this.#entriesAt(Infinity).get(key));
  }

  list(prefix: string, { limit, after = "", revision = this.#log.length }: PageOptions) {
    if (revision > this.#log.length) {
      return Promise.reject(new StatusError("Timeout", "Too large resource version"));
    }
    const matching = [...this.#entriesAt(revision).values()].filter(({ key }) => key.startsWith(prefix) && key > after);
    const entries = matching.sort((a, b) => a.key < b.key ? -1 : 1).slice(0, limit);
    return Promise.resolve({ entries, revision, next: entries[limit - 1]?.key });
  }

  claims(among?: readonly string[]) {
    return Promise.resolve([...this.#claims].filter((claim) => among?.includes(claim) ?? true));
  }

  commit({ key, expect, value, claim, release }: Write) {
    const old = this.#entriesAt(Infinity).get(key);
    if ((old?.revision ?? 0) !== expect || claim.some((name) => this.#claims.has(name))) {
      return Promise.resolve(undefined);
    }
    release.forEach((name) => this.#claims.delete(name));
    claim.forEach((name) => this.#claims.add(name));
    const revision = this.#log.length + 1;
    this.#log.push({ key, revision, value, previous: old && { value: old.value, revision: old.revision } });
    this.#events.dispatchEvent(new Event("wake"));
    return Promise.resolve(revision);
  }

  async *watch(prefix: string, revision: number, { signal }: CallOptions = {}) {
    signal?.addEventListener("abort", () => this.#events.dispatchEvent(new Event("wake")));
    while (!this.#isClosed && !signal?.aborted) {
      const change = this.#log[revision];
      if (!change) {
        await new Promise((resolve) => this.#events.addEventListener("wake", resolve, { once: true }));
        continue;
      }
      revision++;
      if (change.key.startsWith(prefix)) {
        yield change;
      }
    }
  }

  close() {
    this.#isClosed = true;
    this.#events.dispatchEvent(new Event("wake"));
    return Promise.resolve();
  }

  [Symbol.asyncDispose]() {
    return this.close();
  }
}
