/** Where readers find the objects of a kind. Gets, lists and watches all read through these. */
import type { Resource } from "../api/meta.ts";
import type { CallOptions, Entry, Store } from "../stores/store.ts";
import type { Derivation } from "./definition.ts";
import { keyOf, parseStored } from "./stored.ts";
import type { Strategy } from "./strategy.ts";

/** One range of store keys, and the objects that its values stand for. */
export interface Source<T> {
  /** The first part of the keys. */
  resource: string;
  /** The last part of the key that holds the object of this name, if this source could hold it. */
  sourceName(name: string): string | undefined;
  /** The objects of one entry, as a reader sees them. */
  read(entry: Omit<Entry, "key">): T[];
}

/** A stored object as a reader sees it. */
export function present<T extends Resource>(strategy: Strategy<T>, entry: Omit<Entry, "key">): T {
  const object = strategy.fromStored(parseStored(entry));
  strategy.rules.setDefaultsOnRead?.(object);
  return object;
}

function storedSource<T extends Resource>(strategy: Strategy<T>): Source<T> {
  return { resource: strategy.storedResource, sourceName: (name) => name, read: (entry) => [present(strategy, entry)] };
}

export function derivedSource<T extends Resource>(derivation: Derivation<T>): Source<T> {
  return {
    resource: derivation.resource,
    sourceName: (name) => derivation.sourceName(name),
    read({ value, revision }) {
      const objects = derivation.derive(JSON.parse(value));
      for (const { metadata } of objects) {
        metadata.resourceVersion = String(revision);
      }
      return objects;
    },
  };
}

/** The kind's stored objects come before its computed ones. */
export function sourcesOf<T extends Resource>(strategy: Strategy<T>): Source<T>[] {
  const sources: Source<T>[] = [];
  if (strategy.isStored) {
    sources.push(storedSource(strategy));
  }
  if (strategy.definition.derived) {
    sources.push(derivedSource(strategy.definition.derived));
  }
  return sources;
}

/** Reads the object of this name from the first source that has it. */
export async function findObject<T extends Resource>(
  store: Store,
  sources: Source<T>[],
  namespace: string | undefined,
  name: string,
  options: CallOptions,
): Promise<T | undefined> {
  for (const source of sources) {
    const sourceName = source.sourceName(name);
    if (sourceName === undefined) {
      continue;
    }
    const entry = await store.get(keyOf(source.resource, namespace, sourceName), options);
    const object = entry && source.read(entry).find(({ metadata }) => metadata.name === name);
    if (object) {
      return object;
    }
  }
}
