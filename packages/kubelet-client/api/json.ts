import { KubeletError, printable } from "../errors.ts";
import type { Summary } from "./summary.ts";

const MAX_DEPTH = 32;
/** A member whose value may be past 2^53. A quote after a word character and before a colon can only end a key. */
const LONG_INTEGER = /(\w"\s*:\s*)(\d{16,20})(?=\s*[,}])/g;

type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function unexpected(expected: string, text: string): KubeletError {
  return new KubeletError("InvalidResponse", `the reply is not ${expected}: "${printable(text.slice(0, 200), 60)}"`);
}

/** Parses a reply that must be a JSON object which `fits`. */
export function parseObject<T>(text: string, expected: string, fits: (value: JsonObject) => boolean): T {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch { /* Reported below. */ }
  if (isObject(value) && fits(value)) return value as T;
  throw unexpected(expected, text);
}

/** Parses a list, where Go writes `null` for no items. */
export function parseList<T>(text: string, expected: string): T {
  return parseObject(text, expected, (list) => "items" in list && Array.isArray(list.items ??= []));
}

/** Turns integers into bigints in place. It gives up, with `false`, on meeting one that has been rounded. */
function widen(object: JsonObject, depth: number, boxed: boolean): boolean {
  if (depth > MAX_DEPTH) throw new KubeletError("TooLarge", `the reply is nested over ${MAX_DEPTH} levels deep`);
  for (const key in object) {
    const value = object[key];
    if (typeof value === "number") {
      if (!Number.isInteger(value) || key.startsWith("avg")) continue;
      if (!boxed && !Number.isSafeInteger(value)) return false;
      object[key] = BigInt(value);
    } else if (typeof value === "object" && value !== null) {
      const digits = boxed && (value as JsonObject)["\0"];
      if (typeof digits === "string" && /^\d+$/.test(digits)) object[key] = BigInt(digits);
      else if (!widen(value as JsonObject, depth + 1, boxed)) return false;
    }
  }
  return true;
}

export function parseSummary(text: string): Summary {
  const parse = (json: string) =>
    parseObject<JsonObject>(json, "a stats summary", (s) => isObject(s.node) && Array.isArray(s.pods ??= []));
  let parsed = parse(text);
  if (!widen(parsed, 0, false)) widen(parsed = parse(text.replace(LONG_INTEGER, '$1{"\\u0000":"$2"}')), 0, true);
  const summary = parsed as unknown as Summary;
  for (const pod of summary.pods) {
    if (!isObject(pod) || !isObject(pod.podRef)) throw unexpected("a stats summary", text);
    pod.containers ??= [];
  }
  return summary;
}

/**
 * `JSON.stringify` for values that hold bigints, as a {@linkcode Summary} does. They are written as exact numbers.
 *
 * @example
 * ```ts
 * import { stringifyExact } from "@kube-ts/kubelet-client";
 *
 * console.log(stringifyExact({ inodes: 18446744073709551615n })); // {"inodes":18446744073709551615}
 * ```
 */
export function stringifyExact(value: unknown, indent?: number): string {
  const mark = Math.random().toString(36).slice(2) + Math.random().toString(36).slice(2);
  const json = JSON.stringify(value, (_key, item) => typeof item === "bigint" ? `${mark}:${item}` : item, indent);
  return json?.replace(new RegExp(`"${mark}:(-?\\d+)"`, "g"), "$1");
}
