/** Rules for object metadata. */
import type { ObjectMeta, OwnerReference } from "../api/meta.ts";
import { fitsIn } from "../encoding/text.ts";
import type { Causes } from "./causes.ts";
import { dnsLabel, labelValue, qualifiedName } from "./formats.ts";

const MAX_ANNOTATION_BYTES = 256 * 1024;
const STANDARD_FINALIZERS = ["kubernetes", "orphan", "foregroundDeletion"];

export function validateLabels(causes: Causes, field: string, labels: Record<string, string> = {}): void {
  for (const [key, value] of Object.entries(labels)) {
    causes.check(field, key, qualifiedName);
    causes.check(field, value, labelValue);
  }
}

export function annotationsFit(annotations: Record<string, string>): boolean {
  return fitsIn(Object.entries(annotations).flat().join(""), MAX_ANNOTATION_BYTES);
}

function validateOwners(causes: Causes, owners: OwnerReference[]): void {
  const field = "metadata.ownerReferences";
  for (const owner of owners) {
    if (!/^([^/]*\/)?[^/]+$/.test(owner.apiVersion)) {
      causes.invalid(`${field}.apiVersion`, owner.apiVersion, "version must not be empty");
    }
    for (const key of ["kind", "name", "uid"] as const) {
      if (!owner[key]) causes.invalid(`${field}.${key}`, "", "must not be empty");
    }
    if (owner.apiVersion === "v1" && owner.kind === "Event") {
      causes.invalid(field, owner, "an Event may not be an owner");
    }
  }
  if (owners.filter((owner) => owner.controller).length > 1) {
    causes.invalid(field, owners, "only one reference may have controller set to true");
  }
}

function validateFinalizers(causes: Causes, finalizers: string[]): void {
  finalizers.forEach((name, index) => {
    causes.check("metadata.finalizers", name, qualifiedName);
    if (name.includes("/") || STANDARD_FINALIZERS.includes(name)) return;
    causes.invalid(
      `metadata.finalizers[${index}]`,
      name,
      "must be a standard finalizer or have a prefix, as in example.com/name",
    );
  });
  if (finalizers.includes("orphan") && finalizers.includes("foregroundDeletion")) {
    causes.invalid("metadata.finalizers", finalizers, "orphan and foregroundDeletion may not both be set");
  }
}

function validateChange(causes: Causes, meta: ObjectMeta, old: ObjectMeta): void {
  for (const key of ["uid", "deletionTimestamp", "deletionGracePeriodSeconds"] as const) {
    if (meta[key] !== old[key]) causes.invalid(`metadata.${key}`, meta[key], "field is immutable");
  }
  if (!old.deletionTimestamp) return;
  const known = new Set(old.finalizers);
  if (meta.finalizers?.some((name) => !known.has(name))) {
    causes.forbidden("metadata.finalizers", "no new finalizers can be added while the object is being deleted");
  }
}

export function validateMetadata(
  causes: Causes,
  meta: ObjectMeta,
  old: ObjectMeta | undefined,
  nameRule: (name: string) => string | undefined,
): void {
  if (!old) causes.check("metadata.generateName", meta.generateName, (text) => nameRule(text.replace(/(?<=.)-$/, "a")));
  if (meta.name) causes.check("metadata.name", meta.name, nameRule);
  else causes.required("metadata.name", "name or generateName is required");
  causes.check("metadata.namespace", meta.namespace, dnsLabel);
  causes.check("metadata.generation", meta.generation, (n) => n < 0 ? "must be greater than or equal to 0" : undefined);
  validateLabels(causes, "metadata.labels", meta.labels);
  if (meta.annotations) {
    for (const key of Object.keys(meta.annotations)) {
      causes.check("metadata.annotations", key, () => qualifiedName(key.toLowerCase()));
    }
    if (!annotationsFit(meta.annotations)) causes.tooLong("metadata.annotations", MAX_ANNOTATION_BYTES);
  }
  if (meta.ownerReferences) validateOwners(causes, meta.ownerReferences);
  if (meta.finalizers) validateFinalizers(causes, meta.finalizers);
  if (old) validateChange(causes, meta, old);
}
