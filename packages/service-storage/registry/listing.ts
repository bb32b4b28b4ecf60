/** Listing objects a page at a time. */
import { badRequest, quote, tooNew } from "../api/failures.ts";
import type { ObjectList, Resource } from "../api/meta.ts";
import type { Entry, PageOptions, Store } from "../stores/store.ts";
import type { ListOptions } from "./options.ts";
import { type KeyRange, select } from "./selection.ts";
import { parseVersion } from "./stored.ts";
import type { Strategy } from "./strategy.ts";

export const ENTRIES_PER_READ = 500;

/** Sorts before every store key. */
const BEFORE_ALL_KEYS = "!";

/** Where a page starts. */
interface Position {
  revision: number;
  /** The last key whose objects have all been sent. */
  after: string;
  /** How many objects of the next key have been sent. Only a computed kind has several to a key. */
  sent: number;
}

/** Every entry under the prefix, at the options' revision. */
export async function* entriesOf(store: Store, prefix: string, options: PageOptions): AsyncIterable<Entry[]> {
  let after = options.after;
  do {
    const page = await store.list(prefix, { ...options, after });
    yield page.entries;
    after = page.next;
  } while (after !== undefined);
}

function decodeToken(token: string): string {
  try {
    return atob(token.replace(/-/g, "+").replace(/_/g, "/"));
  } catch {
    return "";
  }
}

function parseToken(token: string, ranges: KeyRange<unknown>[]): Position {
  const [, revision, after = "", sent = 0] =
    /^([1-9]\d{0,14}) ([!-~]{1,1900})(?: (\d{1,9}))?$/.exec(decodeToken(token)) ??
      [];
  if (after !== BEFORE_ALL_KEYS && !ranges.some(({ prefix }) => after.startsWith(prefix))) {
    throw badRequest(`invalid continue token ${quote(token)}: pass the one from the page before, unchanged`);
  }
  return { revision: Number(revision), after, sent: Number(sent) };
}

function formatToken({ revision, after, sent }: Position): string {
  const text = sent ? `${revision} ${after} ${sent}` : `${revision} ${after}`;
  return btoa(text).replace(/\+/g, "-").replace(/\//g, "_").replace(/=/g, "");
}

async function startOfList(store: Store, ranges: KeyRange<unknown>[], options: ListOptions): Promise<Position> {
  const wanted = parseVersion(options.resourceVersion);
  if (options.continue) {
    if (wanted) {
      throw badRequest("a resource version may not be given together with a continue token");
    }
    return parseToken(options.continue, ranges);
  }
  const head = await store.revision(options);
  if (wanted && wanted > head) {
    throw tooNew(wanted, head);
  }
  const isExact = (options.resourceVersionMatch ?? (options.limit && "Exact")) === "Exact";
  return { revision: isExact && wanted ? wanted : head, after: BEFORE_ALL_KEYS, sent: 0 };
}

export async function list<T extends Resource>(
  store: Store,
  strategy: Strategy<T>,
  options: ListOptions,
): Promise<ObjectList<T>> {
  const ranges = select(strategy, options);
  const limit = options.limit && options.limit >= 1 ? Math.floor(options.limit) : Infinity;
  const position = await startOfList(store, ranges, options);
  const { revision } = position;
  const { kind, listKind = `${kind}List` } = strategy.definition;
  const result: ObjectList<T> = {
    kind: listKind,
    apiVersion: strategy.apiVersion as ObjectList<T>["apiVersion"],
    metadata: { resourceVersion: String(revision) },
    items: [],
  };
  const isFiltered = options.labelSelector || options.fieldSelector;
  const perRead = isFiltered ? ENTRIES_PER_READ : Math.min(limit + 1, ENTRIES_PER_READ);

  for (const { prefix, read } of ranges) {
    const after = position.after.startsWith(prefix) ? position.after : undefined;
    const isDone = after === undefined && position.after > prefix;
    if (isDone) {
      continue;
    }
    for await (const entries of entriesOf(store, prefix, { limit: perRead, after, revision, signal: options.signal })) {
      for (const entry of entries) {
        for (const object of read(entry).slice(position.sent)) {
          if (result.items.length === limit) {
            result.metadata.continue = formatToken(position);
            return result;
          }
          result.items.push(object);
          position.sent++;
        }
        position.after = entry.key;
        position.sent = 0;
      }
    }
  }
  return result;
}
