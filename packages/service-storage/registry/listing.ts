/** Selecting objects, and listing them a page at a time. */
import { badRequest, quote, tooNew } from "../api/failures.ts";
import type { ApiObject, ObjectList } from "../api/meta.ts";
import { parseFieldSelector } from "../selectors/fields.ts";
import { parseLabelSelector } from "../selectors/labels.ts";
import type { Entry, PageOptions, Store } from "../stores/store.ts";
import type { ListOptions, SelectOptions } from "./options.ts";
import { keyOf, parseVersion, present } from "./stored.ts";
import type { Strategy } from "./strategy.ts";

export const ENTRIES_PER_READ = 500;

export interface Selection<T> {
  /** Every match has a key that starts with this. */
  prefix: string;
  matches(object: T): boolean;
}

export function select<T extends ApiObject>(strategy: Strategy<T>, options: SelectOptions): Selection<T> {
  const { namespace, labelSelector = "", fieldSelector = "" } = options;
  const labelsMatch = parseLabelSelector(labelSelector);
  const fieldsMatch = parseFieldSelector(fieldSelector, strategy.selectableFields);
  const name = /^metadata\.name==?([^,]*)/.exec(fieldSelector)?.[1] ?? "";
  return {
    prefix: namespace ? keyOf(strategy.resource, namespace, name) : `${strategy.resource}/`,
    matches: (object) => labelsMatch(object.metadata.labels) && fieldsMatch(object),
  };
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

function parseToken(token: string, prefix: string): { revision: number; after: string } {
  try {
    const [, revision, after] = /^([1-9]\d{0,14}) ([!-~]{1,600})$/.exec(
      atob(token.replace(/-/g, "+").replace(/_/g, "/")),
    )!;
    if (after?.startsWith(prefix)) return { revision: Number(revision), after };
  } catch { /* Refused below. */ }
  throw badRequest(`invalid continue token ${quote(token)}: pass the one from the page before, unchanged`);
}

function formatToken(revision: number, after: string): string {
  return btoa(`${revision} ${after}`).replace(/\+/g, "-").replace(/\//g, "_").replace(/=/g, "");
}

async function startOfList(
  store: Store,
  prefix: string,
  options: ListOptions,
): Promise<{ revision: number; after?: string }> {
  const wanted = parseVersion(options.resourceVersion);
  if (options.continue) {
    if (wanted) throw badRequest("a resource version may not be given together with a continue token");
    return parseToken(options.continue, prefix);
  }
  const head = await store.revision(options);
  if (wanted && wanted > head) throw tooNew(wanted, head);
  const isExact = (options.resourceVersionMatch ?? (options.limit && "Exact")) === "Exact";
  return { revision: isExact && wanted ? wanted : head };
}

export async function list<T extends ApiObject>(
  store: Store,
  strategy: Strategy<T>,
  options: ListOptions,
): Promise<ObjectList<T>> {
  const { prefix, matches } = select(strategy, options);
  const limit = options.limit && options.limit >= 1 ? Math.floor(options.limit) : Infinity;
  const { revision, after } = await startOfList(store, prefix, options);
  const metadata: ObjectList<T>["metadata"] = { resourceVersion: String(revision) };
  const result: ObjectList<T> = { kind: `${strategy.kind}List`, apiVersion: "v1", metadata, items: [] };
  const isFiltered = options.labelSelector || options.fieldSelector;
  const perRead = isFiltered ? ENTRIES_PER_READ : Math.min(limit + 1, ENTRIES_PER_READ);
  let lastKey = "";
  for await (const entries of entriesOf(store, prefix, { limit: perRead, after, revision, signal: options.signal })) {
    for (const entry of entries) {
      const object = present(strategy, entry);
      if (!matches(object)) continue;
      if (result.items.length === limit) {
        metadata.continue = formatToken(revision, lastKey);
        return result;
      }
      result.items.push(object);
      lastKey = entry.key;
    }
  }
  return result;
}
