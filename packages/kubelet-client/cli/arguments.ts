import { parseArgs } from "node:util";
import { messageOf } from "../errors.ts";

/** The command line is wrong. */
export class UsageError extends Error {}

const text = { type: "string" } as const, flag = { type: "boolean" } as const;

const GLOBAL_FLAGS = {
  "node": { ...text, multiple: true },
  "all-nodes": flag,
  "selector": { ...text, short: "l" },
  "kubeconfig": text,
  "context": text,
  "direct": flag,
  "verify-node-name": flag,
  "address-types": text,
  "failover": flag,
  "url": text,
  "ca": text,
  "server-name": text,
  "insecure-skip-tls-verify": flag,
  "cert": text,
  "key": text,
  "token-file": text,
  "allow-token-over-http": flag,
  "output": { ...text, short: "o" },
  "timeout": text,
  "concurrency": text,
  "help": { ...flag, short: "h" },
} as const;

const COMMAND_FLAGS = {
  "namespace": { ...text, short: "n" },
  "sort-by": text,
  "watch": { ...flag, short: "w" },
  "interval": text,
  "match": text,
  "container": { ...text, short: "c" },
  "follow": { ...flag, short: "f" },
  "tail": text,
  "since": text,
  "previous": { ...flag, short: "p" },
  "timestamps": flag,
  "stdin": { ...flag, short: "i" },
  "tty": { ...flag, short: "t" },
  "address": text,
} as const;

const OPTIONS = { ...GLOBAL_FLAGS, ...COMMAND_FLAGS };
export type CommandFlag = keyof typeof COMMAND_FLAGS;
export type Flags = ReturnType<typeof parseArgs<{ options: typeof OPTIONS }>>["values"];

export interface Arguments {
  flags: Flags;
  /** The command and its operands. */
  words: string[];
  /** What follows `--`. */
  rest: string[];
}

export function parseArguments(args: readonly string[]): Arguments {
  const end = args.includes("--") ? args.indexOf("--") : args.length;
  try {
    const { values, positionals } = parseArgs({ args: args.slice(0, end), options: OPTIONS, allowPositionals: true });
    return { flags: values, words: positionals, rest: args.slice(end + 1) };
  } catch (error) {
    throw new UsageError(messageOf(error).replace(/\. To specify a positional.*/s, ""));
  }
}

/** Refuses flags that would otherwise be ignored. */
export function forbid(flags: Flags, names: readonly (keyof Flags)[], why: string): void {
  const given = names.find((name) => flags[name] !== undefined);
  if (given) throw new UsageError(`--${given} ${why}`);
}

export function forbidOthers(flags: Flags, command: string, allowed: readonly CommandFlag[]): void {
  const others = (Object.keys(COMMAND_FLAGS) as CommandFlag[]).filter((name) => !allowed.includes(name));
  forbid(flags, others, `does not apply to ${command}`);
}

export function durationMs(name: string, value: string | undefined): number | undefined {
  if (value === undefined) return undefined;
  const [, amount, unit = ""] = /^(\d+(?:\.\d+)?)(ms|s|m|h)$/.exec(value) ?? [];
  const ms = Number(amount) * ({ ms: 1, s: 1000, m: 60_000, h: 3_600_000 }[unit] ?? NaN);
  if (ms > 0) return ms;
  throw new UsageError(`${name} must be a duration such as 500ms, 5s or 2m, not ${JSON.stringify(value)}`);
}

export function integer(name: string, value: string | undefined, min: number, max = 1e15): number | undefined {
  if (value === undefined) return undefined;
  if (/^\d+$/.test(value) && Number(value) >= min && Number(value) <= max) return Number(value);
  const range = max === 1e15 ? `${min} or more` : `from ${min} to ${max}`;
  throw new UsageError(`${name} must be a whole number, ${range}, not ${JSON.stringify(value)}`);
}

/** One of the choices; by default the first. */
export function choice<T extends string>(name: string, value: string | undefined, choices: readonly T[]): T {
  if (value === undefined || choices.includes(value as T)) return value as T ?? choices[0];
  throw new UsageError(`${name} must be one of ${choices.join(", ")}, not ${JSON.stringify(value)}`);
}
