/** Turns a caller's tree into a fresh, well-typed one in canonical form, as a round trip through Go's structs would. */
import { quote } from "../api/failures.ts";
import { timestamp } from "../api/meta.ts";
import { formatPath, isTree, own, type Tree } from "../encoding/tree.ts";
import type { Struct, Type } from "./types.ts";

/** A value of the wrong type. */
export class TypeMismatch extends Error {}

const RFC_3339 = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/;
const EXPECTED: Record<Type["kind"], string> = {
  string: "a string",
  int32: "a 32-bit integer",
  int64: "an integer",
  boolean: "true or false",
  time: "an RFC 3339 time",
  intOrString: "an integer or a string",
  fieldsV1: "an object",
  map: "an object",
  struct: "an object",
  list: "a list",
};

function readTime(value: unknown): string | undefined {
  const isText = typeof value === "string" && RFC_3339.test(value);
  const ms = isText ? Date.parse(value) : value instanceof Date ? value.getTime() : NaN;
  const time = Number.isNaN(ms) ? "" : timestamp(ms);
  if (time === value) return time;
  // `Date` takes 30 February for a day in March, and writes years past 9999 in another form.
  const isRealDay = !isText || (time && timestamp(Date.parse(value.slice(0, 10))).startsWith(value.slice(0, 10)));
  return isRealDay && RFC_3339.test(time) ? time : undefined;
}

function zeroOf(type: Type): unknown {
  if (type.kind === "struct") return decode(type, {});
  if (type.kind === "string") return "";
  return type.kind === "time" ? undefined : 0;
}

function isZero(type: Type, value: unknown): boolean {
  if (type.kind === "list") return (value as unknown[]).length === 0;
  return type.kind === "map" ? Object.keys(value as Tree).length === 0 : !value;
}

class Decoder {
  readonly #path: (string | number)[] = [];
  readonly #onUnknown: ((path: string) => void) | undefined;

  constructor(onUnknown: ((path: string) => void) | undefined) {
    this.#onUnknown = onUnknown;
  }

  #where(...more: string[]): string {
    return formatPath([...this.#path, ...more]);
  }

  #child(step: string | number, type: Type, value: unknown): unknown {
    if (value === null || value === undefined) return zeroOf(type);
    this.#path.push(step);
    const result = this.value(type, value);
    this.#path.pop();
    return result;
  }

  #struct(type: Struct, source: Tree): Tree {
    const result: Tree = {};
    for (const [name, field] of type.fields) {
      const given = source[name];
      const filled = field.zero === "always" || field.zero === "required";
      if (!filled && (given === undefined || given === null)) continue;
      const value = this.#child(name, field.type, given);
      if (value !== undefined && (field.zero || !isZero(field.type, value))) result[name] = value;
    }
    if (this.#onUnknown) {
      for (const name of Object.keys(source)) {
        if (!type.fields.has(name) && source[name] !== undefined) this.#onUnknown(this.#where(name));
      }
    }
    return result;
  }

  value(type: Type, value: unknown): unknown {
    switch (type.kind) {
      case "string":
      case "boolean":
        // deno-lint-ignore valid-typeof
        if (typeof value === type.kind) return value;
        break;
      case "intOrString":
      case "int32":
        if (typeof value === "number" && (value | 0) === value) return value | 0;
        if (type.kind === "intOrString" && typeof value === "string") return value;
        break;
      case "int64":
        if (Number.isSafeInteger(value)) return value;
        break;
      case "time": {
        const time = readTime(value);
        if (time) return time;
        break;
      }
      case "fieldsV1":
        if (isTree(value)) return value;
        break;
      case "list":
        if (Array.isArray(value)) return Array.from(value, (item, index) => this.#child(index, type.items, item));
        break;
      case "struct":
        if (isTree(value)) return this.#struct(type, value);
        break;
      case "map":
        if (!isTree(value)) break;
        return Object.fromEntries(
          Object.keys(value).filter((key) => value[key] !== undefined).sort()
            .map((key) => [key, this.#child(key, { kind: "string" }, own(value, key))]),
        );
    }
    throw new TypeMismatch(`${this.#where() || "the body"}: expected ${EXPECTED[type.kind]}, got ${quote(value)}`);
  }
}

/**
 * Copies `value` with fields in schema order, map keys sorted and zero values dropped, so that equal objects have equal
 * JSON. Unknown fields are left out and reported.
 *
 * @throws {TypeMismatch}
 */
export function decode<T = Tree>(type: Struct, value: unknown, onUnknown?: (path: string) => void): T {
  return new Decoder(onUnknown).value(type, value) as T;
}
