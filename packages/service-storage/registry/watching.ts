/** Turns a store's changes into watch events. */
import { tooNew } from "../api/failures.ts";
import type { Resource } from "../api/meta.ts";
import type { Change } from "../stores/store.ts";
import type { Backend } from "./backend.ts";
import { ENTRIES_PER_READ, entriesOf } from "./listing.ts";
import type { WatchEvent, WatchOptions } from "./options.ts";
import { type KeyRange, select } from "./selection.ts";
import { parseVersion } from "./stored.ts";
import type { Strategy } from "./strategy.ts";

const BOOKMARK_INTERVAL_MS = 60_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** An object that enters the selection is added, and one that leaves it is deleted, as it last matched. */
function eventsFor<T extends Resource>(change: Change, ranges: KeyRange<T>[]): WatchEvent<T>[] {
  const range = ranges.find(({ prefix }) => change.key.startsWith(prefix));
  if (!range) {
    return [];
  }
  const read = (value: string | undefined) =>
    value === undefined ? [] : range.read({ value, revision: change.revision });
  const before = new Map(read(change.previous?.value).map((object) => [object.metadata.name, object]));
  const events: WatchEvent<T>[] = [];
  for (const object of read(change.value)) {
    events.push({ type: before.has(object.metadata.name) ? "MODIFIED" : "ADDED", object });
    before.delete(object.metadata.name);
  }
  for (const object of before.values()) {
    events.push({ type: "DELETED", object });
  }
  return events;
}

/** The longest prefix that all the ranges share. */
function commonPrefix(ranges: KeyRange<unknown>[]): string {
  let common = ranges[0]?.prefix ?? "";
  for (const { prefix } of ranges) {
    while (!prefix.startsWith(common)) {
      common = common.slice(0, -1);
    }
  }
  return common;
}

/** Bad options throw at once. */
export function watch<T extends Resource>(
  backend: Backend,
  strategy: Strategy<T>,
  options: WatchOptions,
): AsyncIterable<WatchEvent<T>> {
  const { store } = backend;
  const { allowWatchBookmarks, timeoutMs = Infinity } = options;
  const left = new AbortController();
  const signal = options.signal ? AbortSignal.any([options.signal, left.signal]) : left.signal;
  const ranges = select(strategy, options);
  const from = parseVersion(options.resourceVersion);
  const bookmark = (revision: number, more = {}) => {
    const metadata = { resourceVersion: String(revision), ...more };
    const object = { kind: strategy.definition.kind, apiVersion: strategy.apiVersion, metadata };
    return { type: "BOOKMARK", object } as WatchEvent<T>;
  };

  const isInitial = options.sendInitialEvents ?? !from;
  const readHead = () => backend.ready().then(() => store.revision());
  // "From now" is the moment of the call, though the first event may be asked for later.
  const now = from || isInitial ? undefined : readHead();
  now?.catch(() => {});

  async function* events(): AsyncGenerator<WatchEvent<T>, undefined> {
    const deadline = performance.now() + timeoutMs;
    const head = await (now ?? readHead());
    if (from && from > head) {
      throw tooNew(from, head);
    }
    let revision = from ?? head;
    if (isInitial) {
      revision = head;
      for (const { prefix, read } of ranges) {
        for await (const entries of entriesOf(store, prefix, { limit: ENTRIES_PER_READ, revision })) {
          for (const object of entries.flatMap(read)) {
            if (signal.aborted) {
              return;
            }
            yield { type: "ADDED", object };
          }
        }
      }
      if (options.sendInitialEvents && allowWatchBookmarks) {
        yield bookmark(revision, { annotations: { "k8s.io/initial-events-end": "true" } });
      }
    }

    // Each round ends when a bookmark is due. Those count other keys' changes too, so that a quiet watch keeps up.
    for (let isLast = false; !isLast && !signal.aborted;) {
      const leftMs = deadline - performance.now();
      const longest = allowWatchBookmarks ? BOOKMARK_INTERVAL_MS : LONGEST_TIMER_MS;
      isLast = leftMs <= longest;
      const round = new AbortController();
      const endRound = () => round.abort();
      const timer = setTimeout(endRound, Math.min(leftMs, longest));
      signal.addEventListener("abort", endRound);
      try {
        for await (const change of store.watch(allowWatchBookmarks ? "" : commonPrefix(ranges), revision, round)) {
          revision = change.revision;
          yield* eventsFor(change, ranges);
        }
      } finally {
        clearTimeout(timer);
        signal.removeEventListener("abort", endRound);
      }
      if (signal.aborted || !round.signal.aborted) {
        return;
      } // Cancelled, or the store closed.
      if (allowWatchBookmarks) {
        yield bookmark(revision);
      }
    }
  }
  // A generator's own `return` would wait for the next event.
  const iterator = events();
  const leave = () => {
    left.abort();
    return iterator.return(undefined);
  };
  return { [Symbol.asyncIterator]: () => ({ next: () => iterator.next(), return: leave }) };
}
