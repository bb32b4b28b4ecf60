/** Strategic merge patch: a merge patch that merges some lists item by item, with `$` directives. */
import { badRequest, quote } from "../api/failures.ts";
import { StatusError } from "../errors.ts";
import { isTree, own, type Tree } from "../encoding/tree.ts";
import type { List, Type } from "../schema/types.ts";

const SET_ORDER = "$setElementOrder/";
const DELETE_FROM = "$deleteFromPrimitiveList/";

/** How often a patch may name one list item. Each time copies it. */
const MAX_MERGES = 8;

type Warn = (text: string) => void;

/** kube-apiserver answers these with a 500 that has no reason. */
function unmergeable(why: string): StatusError {
  return new StatusError("", `cannot apply the strategic merge patch: ${why}`);
}

function listAt(patch: Tree, key: string): unknown[] | undefined {
  const value = own(patch, key);
  if (value === undefined || Array.isArray(value)) {
    return value;
  }
  throw badRequest(`${quote(key)} in a strategic merge patch must be a list`);
}

/** A patch value that has nothing to merge with, as it is stored: without directives, or absent if it is one. */
function literal(value: unknown): unknown {
  if (Array.isArray(value)) {
    return value.map(literal).filter((item) => item !== undefined);
  }
  if (!isTree(value)) {
    return value;
  }
  if ("$patch" in value) {
    return undefined;
  }
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, item]) => item === null ? [] : [[key, literal(item)]]),
  );
}

/** Orders the named items as `wanted` says. The others keep their stored place among them where that is known. */
function arrange(items: unknown[], wanted: unknown[], stored: unknown[], idOf: (item: unknown) => unknown): unknown[] {
  const ranks = (list: unknown[]) => new Map(list.map((item, index) => [idOf(item), index] as const).reverse());
  const wantedRank = ranks(wanted), storedRank = ranks(stored);
  const sorted = (list: unknown[], rank: Map<unknown, number>) =>
    list.sort((a, b) => (rank.get(idOf(a)) ?? rank.size) - (rank.get(idOf(b)) ?? rank.size));
  const named = sorted(items.filter((item) => wantedRank.has(idOf(item))), wantedRank);
  const others = sorted(items.filter((item) => !wantedRank.has(idOf(item))), storedRank);
  const result: unknown[] = [];
  let next = 0;
  for (const item of named) {
    const rank = storedRank.get(idOf(item)) ?? -1;
    while (next < others.length && (storedRank.get(idOf(others[next])) ?? Infinity) < rank) {
      result.push(others[next++]);
    }
    result.push(item);
  }
  return result.concat(others.slice(next));
}

function mergeList(
  stored: unknown[],
  patch: unknown[],
  order: unknown[] | undefined,
  type: List,
  warn: Warn,
): unknown[] {
  const [mergeKey, secondKey] = type.keys ?? [];
  if (!mergeKey) {
    return arrange([...new Set([...stored, ...patch])], order ?? patch, stored, (item) => item);
  }

  const idOf = (item: unknown) => {
    if (isTree(item) && item[mergeKey] !== undefined) {
      return item[mergeKey];
    }
    throw unmergeable(`${quote(item)} lacks the merge key ${quote(mergeKey)}`);
  };
  const directiveOf = (item: unknown) => isTree(item) ? item.$patch : undefined;
  const plain = patch.filter((item) => directiveOf(item) === undefined);
  const unknown = patch.map(directiveOf).find((directive) =>
    ![undefined, "delete", "replace"].includes(directive as string)
  );
  if (unknown !== undefined) {
    throw unmergeable(`a list item cannot have the directive ${quote(unknown)}`);
  }
  if (patch.some((item) => directiveOf(item) === "replace")) {
    return plain;
  }

  const deleted = new Set(patch.filter((item) => directiveOf(item) === "delete").map(idOf));
  const kept = stored.filter((item) => !deleted.has(idOf(item)));
  const merged = [...kept] as Tree[];
  const positions = new Map(merged.map((item, index) => [idOf(item), index] as const).reverse());
  const lost = (item: Tree) =>
    warn(
      `the entry with ${mergeKey} ${quote(item[mergeKey])} and ${secondKey} ${
        quote(item[secondKey!])
      } is lost: a strategic ` +
        `merge patch matches entries by ${mergeKey} alone; use server-side apply or replace the object`,
    );
  if (secondKey) {
    const seen = new Set<unknown>();
    for (const item of stored as Tree[]) {
      if (deleted.has(idOf(item)) && seen.size === seen.add(idOf(item)).size) {
        lost(item);
      }
    }
  }
  const merges = new Map<number, number>();
  for (const item of plain as Tree[]) {
    const position = positions.get(idOf(item));
    if (position === undefined) {
      positions.set(idOf(item), merged.push(item) - 1);
      continue;
    }
    merges.set(position, (merges.get(position) ?? 0) + 1);
    if (merges.get(position)! > MAX_MERGES) {
      throw badRequest(`the patch names one ${mergeKey} too many times`);
    }
    const before = merged[position]!;
    const after = merged[position] = mergeTree(before, item, type.items, warn);
    if (secondKey && (before[secondKey] ?? "TCP") !== (after[secondKey] ?? "TCP")) {
      lost({ [secondKey]: "TCP", ...before });
    }
  }
  return arrange(merged, order ?? plain, kept, idOf);
}

function mergeTree(stored: Tree, patch: Tree, type: Type | undefined, warn: Warn): Tree {
  const { $patch: directive, $retainKeys: _, ...members } = patch;
  if (directive === "replace") {
    return members;
  }
  if (directive === "delete") {
    return {};
  }
  if (directive !== undefined) {
    throw unmergeable(`an object cannot have the directive ${quote(directive)}`);
  }

  const retained = "$retainKeys" in patch ? new Set(listAt(patch, "$retainKeys")) : undefined;
  const result = Object.fromEntries(Object.entries(stored).filter(([key]) => retained?.has(key) ?? true));
  const names = Object.keys(members).map((key) => key.replace(SET_ORDER, "").replace(DELETE_FROM, ""));
  for (const name of new Set(names)) {
    const before = own(result, name), value = own(members, name);
    const child = type?.kind === "struct" ? type.fields.get(name)?.type : undefined;
    const order = listAt(patch, SET_ORDER + name), removed = new Set(listAt(patch, DELETE_FROM + name));
    if (retained && value !== null && value !== undefined && !retained.has(name)) {
      throw badRequest(`$retainKeys lacks ${quote(name)}, which the patch sets`);
    }
    if (value === null) {
      delete result[name];
    } else if (child?.kind === "list" && child.keys && Array.isArray(before) && Array.isArray(value ?? [])) {
      result[name] = mergeList(before, value as unknown[] ?? [], order, child, warn);
    } else if (isTree(before) && isTree(value)) {
      result[name] = mergeTree(before, value, child, warn);
    } else if (value !== undefined) {
      result[name] = literal(value);
    }
    const after = own(result, name);
    if (removed.size && Array.isArray(after)) {
      result[name] = after.filter((item) => !removed.has(item));
    }
  }
  return result;
}

/** Gives the patched tree, and changes neither argument. */
export function strategicMergePatch(target: object, patch: unknown, type: Type, warn: Warn): unknown {
  if (!isTree(patch)) {
    throw badRequest("a strategic merge patch is an object");
  }
  return mergeTree(target as Tree, patch, type, warn);
}
