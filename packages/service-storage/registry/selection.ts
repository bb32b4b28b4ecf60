/** Which store keys a list or watch reads, and which of their objects it reports. */
import type { Resource } from "../api/meta.ts";
import { parseFieldSelector } from "../selectors/fields.ts";
import { parseLabelSelector } from "../selectors/labels.ts";
import type { Entry } from "../stores/store.ts";
import type { SelectOptions } from "./options.ts";
import { sourcesOf } from "./sources.ts";
import { keyOf } from "./stored.ts";
import type { Strategy } from "./strategy.ts";

/** The part of one source that can hold a match. */
export interface KeyRange<T> {
  prefix: string;
  /** The matching objects of an entry whose key starts with the prefix. */
  read(entry: Omit<Entry, "key">): T[];
}

/** Gives the ranges in key order. */
export function select<T extends Resource>(strategy: Strategy<T>, options: SelectOptions): KeyRange<T>[] {
  const { labelSelector = "", fieldSelector = "" } = options;
  const { scope, selectableFields = {} } = strategy.definition;
  const labelsMatch = parseLabelSelector(labelSelector);
  const fieldsMatch = parseFieldSelector(fieldSelector, selectableFields, scope === "Namespaced");
  const matches = (object: T) => labelsMatch(object.metadata.labels) && fieldsMatch(object);
  const name = /^metadata\.name==?([^,\\]*)(,|$)/.exec(fieldSelector)?.[1];
  const isAcrossNamespaces = scope === "Namespaced" && !options.namespace;

  const ranges = sourcesOf(strategy).map((source): KeyRange<T> => {
    const sourceName = source.sourceName(name ?? "") ?? "";
    const prefix = isAcrossNamespaces
      ? `${source.resource}/`
      : keyOf(source.resource, strategy.namespaceOf(options.namespace), sourceName);
    return { prefix, read: (entry) => source.read(entry).filter(matches) };
  });
  return ranges.sort((a, b) => a.prefix < b.prefix ? -1 : 1);
}
