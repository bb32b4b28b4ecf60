/** A reply has the wrong form. The message names places and types, never values, which may be secret. */
export class ShapeError extends Error {}

/** Checks the value found at `path`, and returns it typed. */
export type Shape<T> = (value: unknown, path: string) => T;

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function kindOf(value: unknown): string {
  if (value === undefined) {
    return "missing";
  }
  if (value === null) {
    return "null";
  }
  if (Array.isArray(value)) {
    return "an array";
  }
  return typeof value === "object" ? "an object" : `a ${typeof value}`;
}

function mismatch(value: unknown, path: string, expected: string): never {
  throw new ShapeError(`${path || "the reply"} is ${kindOf(value)}, expected ${expected}`);
}

export const string: Shape<string> = (value, path) =>
  typeof value === "string" ? value : mismatch(value, path, "a string");

export const nonEmpty: Shape<string> = (value, path) => {
  if (value === "") {
    throw new ShapeError(`${path} is empty`);
  }
  return string(value, path);
};

/** The service writes some whole numbers as strings. */
export const integer: Shape<number> = (value, path) => {
  const number = typeof value === "string" && /^-?\d+$/.test(value) ? Number(value) : value;
  return Number.isSafeInteger(number) ? number as number : mismatch(value, path, "a whole number");
};

export const base64: Shape<Uint8Array> = (value, path) => {
  const encoded = string(value, path);
  try {
    return Uint8Array.from(atob(encoded), (char) => char.charCodeAt(0));
  } catch {
    throw new ShapeError(`${path} is not base64`);
  }
};

/** Absent and `null` give `undefined`. */
export function optional<T>(shape: Shape<T>): Shape<T | undefined> {
  return (value, path) => value === undefined || value === null ? undefined : shape(value, path);
}

/** Absent and `null` are read as `fallback`. */
export function defaulted<T>(shape: Shape<T>, fallback: unknown): Shape<T> {
  return (value, path) => shape(value ?? fallback, path);
}

export function array<T>(item: Shape<T>): Shape<T[]> {
  return (value, path) =>
    Array.isArray(value) ? value.map((each, i) => item(each, `${path}[${i}]`)) : mismatch(value, path, "an array");
}

type Fields = Record<string, Shape<unknown>>;
type OptionalKeys<F extends Fields> = { [K in keyof F]: undefined extends ReturnType<F[K]> ? K : never }[keyof F];
type Checked<F extends Fields> =
  & { [K in Exclude<keyof F, OptionalKeys<F>>]: ReturnType<F[K]> }
  & { [K in OptionalKeys<F>]?: NonNullable<ReturnType<F[K]>> };

/** Checks the named fields and keeps all others. */
export function object<F extends Fields>(fields: F): Shape<Checked<F>> {
  return (value, path) => {
    if (!isObject(value)) {
      mismatch(value, path, "an object");
    }
    const result = { ...value };
    for (const [name, shape] of Object.entries(fields)) {
      result[name] = shape(value[name], path ? `${path}.${name}` : name);
      if (result[name] === undefined) {
        delete result[name];
      }
    }
    return result as Checked<F>;
  };
}
