import { KubeletError, printable } from "../errors.ts";
import type { Summary } from "./summary.ts";

const MAX_DEPTH = 32;
/**
 * A member's value that may be past 2^53. A quote after a word character and before a colon can only end a key, so
 * digits in a string never match. They come first in the pattern because that lets the search skip ahead.
 */
const LONG_INTEGER = /\d{16}(?<=\w"\s*:\s*\d{16})\d{0,4}(?=\s*[,}])/g;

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
  if (isObject(value) && fits(value)) {
    return value as T;
  }
  throw unexpected(expected, text);
}

/** Parses a list, where Go writes `null` for no items. */
export function parseList<T>(text: string, expected: string): T {
  return parseObject(text, expected, (list) => "items" in list && Array.isArray(list.items ??= []));
}

/** Gives back the digits that parsing rounded away. Values that round alike must be asked for in the text's order. */
function unrounder(text: string): (rounded: number) => bigint {
  const matches = text.matchAll(LONG_INTEGER), passed = new Map<number, string[]>();
  return (rounded) => {
    // The text is searched only as far as it must be: such counters are usually the node's, which come first.
    for (let match; !passed.get(rounded)?.length && (match = matches.next().value);) {
      const [digits] = match;
      if (!passed.get(Number(digits))?.push(digits)) {
        passed.set(Number(digits), [digits]);
      }
    }
    return BigInt(passed.get(rounded)?.shift() ?? rounded);
  };
}

/** Turns integers into bigints, in place. This is several times faster than a reviver. */
function widen(object: JsonObject, depth: number, unround: (rounded: number) => bigint): void {
  if (depth > MAX_DEPTH) {
    throw new KubeletError("TooLarge", `the reply is nested over ${MAX_DEPTH} levels deep`);
  }
  if (Array.isArray(object)) {
    for (const item of object) {
      if (typeof item === "object" && item !== null) widen(item, depth + 1, unround);
    }
    return;
  }
  for (const key in object) {
    const value = object[key];
    if (typeof value === "object") {
      if (value !== null) {
        widen(value as JsonObject, depth + 1, unround);
      }
    } else if (typeof value === "number" && key !== "avg10" && key !== "avg60" && key !== "avg300") {
      if (value === 0) object[key] = 0n;
      else if (Number.isSafeInteger(value)) object[key] = BigInt(value);
      else if (Number.isInteger(value)) object[key] = unround(value);
    }
  }
}

export function parseSummary(text: string): Summary {
  const parsed = parseObject<JsonObject>(
    text,
    "a stats summary",
    (s) => isObject(s.node) && Array.isArray(s.pods ??= []),
  );
  widen(parsed, 0, unrounder(text));
  const summary = parsed as unknown as Summary;
  for (const pod of summary.pods) {
    if (!isObject(pod) || !isObject(pod.podRef)) {
      throw unexpected("a stats summary", text);
    }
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
