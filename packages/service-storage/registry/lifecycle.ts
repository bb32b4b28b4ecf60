/** The metadata that the server keeps, from creation to deletion. */
import { conflict, quote } from "../api/failures.ts";
import type { ObjectMeta } from "../api/meta.ts";
import { sameTree } from "../encoding/tree.ts";
import type { DeleteOptions } from "./options.ts";

/** Without vowels and their look-alikes, a suffix spells no word. */
const SUFFIX_ALPHABET = "bcdfghjklmnpqrstvwxz2456789";

export function generateName(prefix: string, random: () => number): string {
  const suffix = Array.from({ length: 5 }, () => SUFFIX_ALPHABET[Math.floor(random() * SUFFIX_ALPHABET.length)]);
  return prefix.slice(0, 58) + suffix.join("");
}

export function startLife(meta: ObjectMeta, now: string): void {
  meta.uid = crypto.randomUUID();
  meta.creationTimestamp = now;
  meta.deletionTimestamp = meta.deletionGracePeriodSeconds = undefined;
}

/** Refuses an update of another version, and restores what a caller cannot change. */
export function continueLife(resource: string, meta: ObjectMeta, old: ObjectMeta): void {
  if (Number(meta.resourceVersion ?? 0) !== 0 && meta.resourceVersion !== old.resourceVersion) {
    const why = "the object has been modified; please apply your changes to the latest version and try again";
    throw conflict(resource, old.name, why);
  }
  meta.uid ??= old.uid;
  meta.generation = old.generation;
  meta.creationTimestamp = old.creationTimestamp;
  meta.deletionTimestamp = old.deletionTimestamp ?? meta.deletionTimestamp;
  meta.deletionGracePeriodSeconds ??= old.deletionGracePeriodSeconds;
}

export function markForDeletion(meta: ObjectMeta, now: string): void {
  if (meta.generation && !meta.deletionTimestamp) meta.generation++;
  meta.deletionTimestamp ??= now;
  meta.deletionGracePeriodSeconds = 0;
}

export function checkPreconditions(resource: string, meta: ObjectMeta, wanted: DeleteOptions["preconditions"]): void {
  for (const key of ["uid", "resourceVersion"] as const) {
    if (wanted?.[key] === undefined || wanted[key] === meta[key]) continue;
    throw conflict(resource, meta.name, `its ${key} is ${quote(meta[key])}, not ${quote(wanted[key])}`);
  }
}

/** Whether the same managers own the same fields, whenever they last wrote. */
export function sameOwnership(a: ObjectMeta, b: ObjectMeta): boolean {
  const timeless = ({ managedFields = [] }: ObjectMeta) =>
    Object.fromEntries(managedFields.map((e) => [`${e.manager} ${e.operation} ${e.subresource}`, e.fieldsV1]));
  return sameTree(timeless(a), timeless(b));
}
