/** Turns a store's changes into watch events. */
import { tooNew } from "../api/failures.ts";
import type { ApiObject } from "../api/meta.ts";
import type { Change } from "../stores/store.ts";
import type { Backend } from "./backend.ts";
import { ENTRIES_PER_READ, entriesOf, select, type Selection } from "./listing.ts";
import type { WatchEvent, WatchOptions } from "./options.ts";
import { parseVersion, present } from "./stored.ts";
import type { Strategy } from "./strategy.ts";

const BOOKMARK_INTERVAL_MS = 60_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** An object that enters the selection is added, and one that leaves it is deleted, as it last matched. */
function eventFor<T extends ApiObject>(
  change: Change,
  strategy: Strategy<T>,
  selection: Selection<T>,
): WatchEvent<T> | undefined {
  if (!change.key.startsWith(selection.prefix)) return;
  const selected = (value: string | undefined) => {
    const object = value === undefined ? undefined : present(strategy, { value, revision: change.revision });
    return object && selection.matches(object) ? object : undefined;
  };
  const before = selected(change.previous?.value), after = selected(change.value);
  if (after) return { type: before ? "MODIFIED" : "ADDED", object: after };
  return before && { type: "DELETED", object: before };
}

/** Bad options throw at once. */
export function watch<T extends ApiObject>(
  backend: Backend,
  strategy: Strategy<T>,
  options: WatchOptions,
): AsyncIterable<WatchEvent<T>> {
  const { store } = backend;
  const { allowWatchBookmarks, timeoutMs = Infinity } = options;
  const left = new AbortController();
  const signal = options.signal ? AbortSignal.any([options.signal, left.signal]) : left.signal;
  const selection = select(strategy, options);
  const from = parseVersion(options.resourceVersion);
  const bookmark = (revision: number, more = {}): WatchEvent<T> => ({
    type: "BOOKMARK",
    object: { kind: strategy.kind, apiVersion: "v1", metadata: { resourceVersion: String(revision), ...more } },
  });

  const isInitial = options.sendInitialEvents ?? !from;
  const readHead = () => backend.ready().then(() => store.revision());
  // "From now" is the moment of the call, though the first event may be asked for later.
  const now = from || isInitial ? undefined : readHead();
  now?.catch(() => {});

  async function* events(): AsyncGenerator<WatchEvent<T>, undefined> {
    const deadline = performance.now() + timeoutMs;
    const head = await (now ?? readHead());
    if (from && from > head) throw tooNew(from, head);
    let revision = from ?? head;
    if (isInitial) {
      revision = head;
      for await (const entries of entriesOf(store, selection.prefix, { limit: ENTRIES_PER_READ, revision })) {
        for (const object of entries.map((entry) => present(strategy, entry)).filter(selection.matches)) {
          if (signal.aborted) return;
          yield { type: "ADDED", object };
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
        for await (const change of store.watch(allowWatchBookmarks ? "" : selection.prefix, revision, round)) {
          revision = change.revision;
          const event = eventFor(change, strategy, selection);
          if (event) yield event;
        }
      } finally {
        clearTimeout(timer);
        signal.removeEventListener("abort", endRound);
      }
      if (signal.aborted || !round.signal.aborted) return; // Cancelled, or the store closed.
      if (allowWatchBookmarks) yield bookmark(revision);
    }
  }
  // A generator's own `return` would wait for the next event.
  const iterator = events();
  const leave = () => (left.abort(), iterator.return(undefined));
  return { [Symbol.asyncIterator]: () => ({ next: () => iterator.next(), return: leave }) };
}
