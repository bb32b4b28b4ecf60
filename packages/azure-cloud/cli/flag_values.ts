/** Reads the values of flags. */
import { UsageError } from "./usage.ts";

const UNIT_MS: Record<string, number> = {
  ns: 1e-6,
  us: 1e-3,
  µs: 1e-3, // The micro sign.
  μs: 1e-3, // The Greek letter.
  ms: 1,
  s: 1000,
  m: 60_000,
  h: 3_600_000,
};
const DURATION_PART = /(\d+(?:\.\d*)?|\.\d+)([^\d.]+)/gy;

/**
 * Reads a duration in Go's syntax, such as `500ms` or `1h30m`, as milliseconds.
 *
 * @throws {UsageError} If it is no duration, or is not above zero.
 */
export function parseDuration(flag: string, text: string): number {
  const unsigned = text.replace(/^\+/, "");
  let ms = 0;
  for (const [, amount, unit = ""] of unsigned.matchAll(DURATION_PART)) {
    ms += Number(amount) * (UNIT_MS[unit] ?? NaN);
  }
  const leftover = unsigned.replace(DURATION_PART, "");
  if (ms > 0 && leftover === "") {
    return ms;
  }
  const expected = "one above zero, such as 500ms, 5s or 1h30m";
  throw new UsageError(`Cannot read ${JSON.stringify(text)} as a duration for ${flag}: expected ${expected}`);
}

/**
 * Reads a whole number.
 *
 * @throws {UsageError} If it is none, or is out of bounds.
 */
export function parseInteger(flag: string, text: string, least: number, most: number): number {
  const value = /^\d+$/.test(text) ? Number(text) : NaN;
  if (value >= least && value <= most) {
    return value;
  }
  throw new UsageError(`${flag} is ${JSON.stringify(text)}, expected a whole number from ${least} to ${most}`);
}
