/**
 * The vocabulary in which objects are described. One description drives decoding, protobuf, strategic merge,
 * server-side apply and OpenAPI.
 */

export interface Scalar {
  kind:
    | "string"
    | "bytes"
    | "quantity"
    | "int32"
    | "int64"
    | "boolean"
    | "time"
    | "microTime"
    | "intOrString"
    | "fieldsV1"
    | "any";
}

/** A map from strings to values that JSON writes as strings. */
export interface StringMap {
  kind: "map";
  values: Scalar;
  /** Whether one manager owns it whole. */
  atomic: boolean;
}

export interface List {
  kind: "list";
  items: Type;
  /** The fields that identify an item: none for a set of scalars, and absent for a list that is replaced whole. */
  keys: string[] | undefined;
}

export interface Struct {
  kind: "struct";
  /** The OpenAPI name. */
  name: string;
  doc: string;
  atomic: boolean;
  /** Whether it keeps fields that it does not name, as a custom resource does. */
  open?: boolean;
  /** Whether it has no protobuf form. */
  jsonOnly?: boolean;
  fields: Map<string, Field>;
}

export type Type = Scalar | StringMap | List | Struct;

export interface Field {
  /** The protobuf field number. */
  tag: number;
  type: Type;
  doc: string;
  /**
   * By default a zero value is dropped. `kept` keeps one that was given, `always` and `required` also fill one in, and
   * `null` writes null in its place, as Go does for an unset time or list.
   */
  zero?: "kept" | "always" | "required" | "null";
  /** What an omitted list key stands for. */
  default?: string;
}

export const string: Scalar = { kind: "string" };
export const int32: Scalar = { kind: "int32" };
export const int64: Scalar = { kind: "int64" };
export const boolean: Scalar = { kind: "boolean" };
export const time: Scalar = { kind: "time" };
/** A time to the microsecond. */
export const microTime: Scalar = { kind: "microTime" };
/** Binary data, which JSON writes in base64. */
export const bytes: Scalar = { kind: "bytes" };
/** An amount of a resource, such as `500m` or `2Gi`. */
export const quantity: Scalar = { kind: "quantity" };

/** Any JSON value. Field managers own an object's members one by one, and a list whole. */
export const anyValue: Scalar = { kind: "any" };

export function map(values: Scalar, { atomic = false } = {}): StringMap {
  return { kind: "map", values, atomic };
}

export function list(items: Type, keys?: string[]): List {
  return { kind: "list", items, keys };
}

export function field(tag: number, type: Type, doc: string, zero?: Field["zero"]): Field {
  return zero ? { tag, type, doc, zero } : { tag, type, doc };
}

export function struct(name: string, doc: string, fields: Record<string, Field>, { atomic = false } = {}): Struct {
  return { kind: "struct", name, doc, atomic, fields: new Map(Object.entries(fields)) };
}
