/** Stores that show what their readers ask of them. */
import type { Store } from "../mod.ts";

/** Counts the calls of each method, and the watches that are open. */
export function observed(inner: Store) {
  const calls = { revision: 0, get: 0, list: 0, changes: 0, watch: 0, openWatches: 0 };
  async function* watch(...args: Parameters<Store["watch"]>) {
    calls.openWatches++;
    try {
      yield* inner.watch(...args);
    } finally {
      calls.openWatches--;
    }
  }
  const store = new Proxy(inner, {
    get(target, name) {
      const member = name === "watch" ? watch : Reflect.get(target, name);
      if (typeof member !== "function") {
        return member;
      }
      return (...args: unknown[]) => {
        if (name in calls) {
          calls[name as keyof typeof calls]++;
        }
        return member.apply(target, args);
      };
    },
  });
  return { store, calls };
}

/**
 * Has only the members that the first release's `Store` had. Its watches pass over keys under `foreign/` in silence, so
 * that writing one leaves a gap in the revisions, as another program's write to etcd does.
 */
export function minimalStore(inner: Store): Store {
  return {
    name: inner.name,
    revision: () => inner.revision(),
    get: (key) => inner.get(key),
    list: (prefix, options) => inner.list(prefix, options),
    claims: (among) => inner.claims(among),
    commit: (write) => inner.commit(write),
    async *watch(prefix, revision, options) {
      for await (const change of inner.watch(prefix, revision, { signal: options?.signal })) {
        if (!change.key.startsWith("foreign/")) {
          yield change;
        }
      }
    },
    close: () => inner.close(),
    [Symbol.asyncDispose]: () => inner.close(),
  };
}

/** Writes a key, whatever it held. */
export async function put(store: Store, key: string, value = "{}") {
  const expect = (await store.get(key))?.revision ?? 0;
  return (await store.commit({ key, expect, value, claim: [], release: [] }))!;
}

export async function until(isTrue: () => boolean) {
  for (const deadline = Date.now() + 20_000; !isTrue();) {
    if (Date.now() > deadline) {
      throw new Error(`Timed out waiting for ${isTrue}`);
    }
    await new Promise((resolve) => setTimeout(resolve, 1));
  }
}
