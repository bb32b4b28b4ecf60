/** How objects lie in a store: JSON without a resource version, under `RESOURCE/NAMESPACE/NAME`. */
import { badRequest, quote } from "../api/failures.ts";
import type { ApiObject } from "../api/meta.ts";
import type { Entry } from "../stores/store.ts";
import type { Strategy } from "./strategy.ts";

/** A valid name stays as it is. Any other becomes one that no object can have. */
function segment(text: string): string {
  return text.slice(0, 254).replace(/[^a-z0-9.-]/g, "_");
}

export function keyOf(resource: string, namespace: string, name: string): string {
  return `${resource}/${segment(namespace)}/${segment(name)}`;
}

export function parseStored<T extends ApiObject>({ value, revision }: Omit<Entry, "key">): T {
  const object: T = JSON.parse(value);
  object.metadata.resourceVersion = String(revision);
  return object;
}

/** The object as a reader sees it. */
export function present<T extends ApiObject>(strategy: Strategy<T>, entry: Omit<Entry, "key">): T {
  const object = parseStored<T>(entry);
  strategy.setDefaultsOnRead(object);
  return object;
}

/** An absent version and `0` both mean any. */
export function parseVersion(text: string | undefined): number | undefined {
  if (!/^\d{0,15}$/.test(text ?? "")) throw badRequest(`invalid resource version ${quote(text)}: expected an integer`);
  return Number(text) || undefined;
}
