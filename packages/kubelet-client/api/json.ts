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
  return parseObject(text, expected, (list) => {
    if (list.items === null) {
      list.items = [];
    }
    return Array.isArray(list.items);
  });
}

/** Gives the exact value of an integer that `JSON.parse` has rounded. */
type ExactValue = (rounded: number) => bigint;

/** Finds exact values in the JSON text. Integers that round to the same number must be asked for in the text's order. */
function exactValuesIn(text: string): ExactValue {
  const matches = text.matchAll(LONG_INTEGER);
  /** The digits that were found but not yet asked for, by the number that they round to. */
  const found = new Map<number, string[]>();
  return (rounded) => {
    // The text is searched only as far as it must be: such counters are usually the node's, which come first.
    while (!found.get(rounded)?.length) {
      const digits = matches.next().value?.[0];
      if (digits === undefined) {
        break;
      }
      const alike = found.get(Number(digits)) ?? [];
      alike.push(digits);
      found.set(Number(digits), alike);
    }
    return BigInt(found.get(rounded)?.shift() ?? rounded);
  };
}

/** The pressure averages are a summary's only fractions. They stay numbers even when they are whole. */
function isAverage(key: string): boolean {
  return key === "avg10" || key === "avg60" || key === "avg300";
}

function toBigInt(integer: number, exactValue: ExactValue): bigint {
  // Most counters are zero, and the literal needs no allocation.
  if (integer === 0) {
    return 0n;
  }
  return Number.isSafeInteger(integer) ? BigInt(integer) : exactValue(integer);
}

/** Turns integers into bigints, in place. This is several times faster than a reviver. */
function convertIntegers(object: JsonObject, depth: number, exactValue: ExactValue): void {
  if (depth > MAX_DEPTH) {
    throw new KubeletError("TooLarge", `the reply is nested over ${MAX_DEPTH} levels deep`);
  }
  if (Array.isArray(object)) {
    for (const item of object) {
      if (typeof item === "object" && item !== null) {
        convertIntegers(item, depth + 1, exactValue);
      }
    }
    return;
  }
  for (const key in object) {
    const value = object[key];
    if (typeof value === "object" && value !== null) {
      convertIntegers(value as JsonObject, depth + 1, exactValue);
    } else if (typeof value === "number" && Number.isInteger(value) && !isAverage(key)) {
      object[key] = toBigInt(value, exactValue);
    }
  }
}

export function parseSummary(text: string): Summary {
  const parsed = parseObject<JsonObject>(text, "a stats summary", ({ node, pods }) => {
    return isObject(node) && Array.isArray(pods ?? []);
  });
  parsed.pods ??= [];
  convertIntegers(parsed, 0, exactValuesIn(text));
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
  // Each bigint is written as a string with a random mark, by which its quotes are then found and removed.
  const mark = Math.random().toString(36).slice(2) + Math.random().toString(36).slice(2);
  const json = JSON.stringify(value, (_key, item) => typeof item === "bigint" ? `${mark}:${item}` : item, indent);
  return json?.replace(new RegExp(`"${mark}:(-?\\d+)"`, "g"), "$1");
}
