/** What the generic registry needs to know about one kind of object. */
import type { Picker } from "../allocation/ledger.ts";
import type { Struct } from "../schema/types.ts";

export interface Admission {
  picker: Picker;
  /** Whether the object comes from a backup, and keeps its status. */
  restoring: boolean;
  dryRun: boolean;
  warn: (text: string) => void;
}

/**
 * Every function here is free of I/O, and changes the object in place.
 *
 * @internal
 */
export interface Strategy<T> {
  kind: string;
  /** The plural in URLs and store keys. */
  resource: string;
  subresource?: string;
  schema: Struct;
  /** The top-level field that writes through this strategy cannot change. */
  resetField?: string;
  /** What field selectors may name, besides the name and namespace. */
  selectableFields: Record<string, (object: T) => string>;
  setDefaults(object: T): void;
  setDefaultsOnRead(object: T): void;
  claimsOf(object: T): string[];
  /** Makes `object` fit to store in place of `old`, or throws. */
  admit(object: T, old: T | undefined, admission: Admission): void;
}
