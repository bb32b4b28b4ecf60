/** Who owns which fields of one object, and how a write changes that. */
import type { ManagedFieldsEntry, Resource } from "../api/meta.ts";
import { isTree, sameTree } from "../encoding/tree.ts";
import type { Struct, Type } from "../schema/types.ts";
import { fieldPath, fromFieldsV1, isUnder, nodesOf, type PathSet, toFieldsV1 } from "./paths.ts";

export interface Owner {
  manager: string;
  operation: "Apply" | "Update";
  apiVersion: string;
  subresource: string | undefined;
  time: string | undefined;
  paths: PathSet;
}

/** Who is writing, through what, and when. */
export interface Writer {
  schema: Struct;
  apiVersion: string;
  manager: string;
  subresource: string | undefined;
  /** The top-level field that this write cannot change, and so cannot own. */
  resetField: string | undefined;
  time: string;
}

const MAX_UPDATERS = 10;
const METADATA = fieldPath("", "metadata");
const NEVER_OWNED = new Set([
  ...["apiVersion", "kind", "metadata"].map((name) => fieldPath("", name)),
  ...["name", "namespace", "creationTimestamp", "selfLink", "uid", "generation", "resourceVersion", "managedFields"]
    .map((name) => fieldPath(METADATA, name)),
]);

export function canOwn({ resetField }: Writer): (path: string) => boolean {
  const reset = resetField && fieldPath("", resetField);
  return (path) => !NEVER_OWNED.has(path) && !(reset && isUnder(path, reset));
}

/** Gives nothing if any entry is malformed. */
export function readOwners(entries: ManagedFieldsEntry[] = []): Owner[] | undefined {
  const owners: Owner[] = [];
  for (const { manager = "", operation, apiVersion, subresource, time, fieldsType, fieldsV1 = {} } of entries) {
    if ((operation !== "Apply" && operation !== "Update") || !apiVersion || fieldsType !== "FieldsV1") {
      return;
    }
    try {
      owners.push({ manager, operation, apiVersion, subresource, time, paths: fromFieldsV1(fieldsV1) });
    } catch {
      return;
    }
  }
  return owners;
}

function compareOwners(a: Owner, b: Owner): number {
  const key = ({ operation, time = "", manager, subresource = "" }: Owner) =>
    `${operation} ${time} ${manager}\0${subresource}`;
  return key(a) < key(b) ? -1 : 1;
}

/** Those who own something, in kube-apiserver's order. The oldest of too many updaters are folded into one. */
export function writeOwners(all: Owner[]): ManagedFieldsEntry[] | undefined {
  let owners = all.filter(({ paths }) => paths.size).sort(compareOwners);
  const updaters = owners.filter(({ operation }) => operation === "Update");
  if (updaters.length > MAX_UPDATERS) {
    const isFolded = ({ manager }: Owner) => manager === "ancient-changes";
    const oldest = updaters.sort((a, b) => +isFolded(b) - +isFolded(a)).slice(0, 1 - MAX_UPDATERS);
    const paths = new Set(oldest.flatMap(({ paths }) => [...paths]));
    const gone = new Set(oldest);
    const folded: Owner = { ...oldest.at(-1)!, manager: "ancient-changes", subresource: undefined, paths };
    owners = [...owners.filter((owner) => !gone.has(owner)), folded].sort(compareOwners);
  }
  if (!owners.length) {
    return;
  }
  return owners.map(({ paths, ...owner }) => ({
    ...owner,
    fieldsType: "FieldsV1",
    fieldsV1: toFieldsV1(paths),
  }));
}

/** The writer's own entry, added if it has none. */
export function ownerFor(owners: Owner[], writer: Writer, operation: Owner["operation"]): Owner {
  const { manager, apiVersion, subresource } = writer;
  const found = owners.find((o) => o.manager === manager && o.operation === operation && o.subresource === subresource);
  const owner = found ?? { manager, operation, apiVersion, subresource, time: undefined, paths: new Set<string>() };
  if (!found) {
    owners.push(owner);
  }
  owner.apiVersion = apiVersion;
  return owner;
}

export interface Difference {
  /** Added or modified. */
  changed: string[];
  removed: string[];
}

export function difference(before: object, after: object, writer: Writer): Difference {
  const ownable = canOwn(writer);
  const changed: string[] = [];
  const removed: string[] = [];
  const compare = (type: Type, a: unknown, b: unknown, path: string): void => {
    if (a === b) {
      return;
    }
    if (type.kind === "struct" && !type.atomic && !type.open && isTree(a) && isTree(b)) {
      // Most of an object is the same on both sides, and is passed over without naming its paths.
      for (const [name, field] of type.fields) {
        if (!sameTree(a[name], b[name])) {
          compare(field.type, a[name], b[name], fieldPath(path, name));
        }
      }
      return;
    }
    const old = nodesOf(type, a, path);
    for (const [at, value] of nodesOf(type, b, path)) {
      if (ownable(at) && !sameTree(old.get(at), value)) {
        changed.push(at);
      }
      old.delete(at);
    }
    for (const at of old.keys()) {
      if (ownable(at)) {
        removed.push(at);
      }
    }
  };
  compare(writer.schema, before, after, "");
  return { changed, removed };
}

export function disown(owners: Owner[], { changed, removed }: Difference): void {
  const lost = new Set([...changed, ...removed]);
  for (const { paths } of owners) {
    for (const path of paths) {
      if (lost.has(path)) {
        paths.delete(path);
      }
    }
  }
}

/** The `managedFields` of `next` after an ordinary write, which takes over whatever it changes. */
export function trackUpdate(live: Resource, next: Resource, writer: Writer): ManagedFieldsEntry[] | undefined {
  // A client may rewrite the entries, and clears them by sending a single empty one.
  const given = writer.subresource ? undefined : next.metadata.managedFields;
  const owners = sameTree(given, [{}])
    ? []
    : (given && readOwners(given)) ?? readOwners(live.metadata.managedFields) ?? [];
  if (!owners.length && live.metadata.uid) {
    return;
  } // Once cleared, tracking waits for the next apply.
  const diff = difference(live, next, writer);
  disown(owners, diff);
  if (diff.changed.length) {
    const owner = ownerFor(owners, writer, "Update");
    owner.time = writer.time;
    for (const path of diff.changed) {
      owner.paths.add(path);
    }
  }
  return writeOwners(owners);
}
