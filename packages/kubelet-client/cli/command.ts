import { stringifyExact } from "../api/json.ts";
import { KubeletError, messageOf, printable } from "../errors.ts";
import type { FleetResult } from "../nodes/fleet.ts";
import type { CommandFlag, Flags } from "./arguments.ts";
import { type Row, table } from "./format.ts";
import type { Target } from "./target.ts";
import type { Output, Terminal } from "./terminal.ts";

/** What a command is run with. */
export interface Invocation extends Terminal {
  flags: Flags;
  operands: string[];
  /** What follows `--`. */
  rest: string[];
  json: boolean;
  target: Target;
}

export interface Command {
  flags: readonly CommandFlag[];
  maxOperands: number;
  /** Whether `-l` selects pods when no node is targeted. */
  selectsPods?: boolean;
  /** The values of `-o` that it takes. By default they are `table`, `wide` and `json`. */
  formats?: readonly string[];
  /** Gives the exit code. */
  run(invocation: Invocation): Promise<number>;
}

export function complain({ stderr }: Terminal, error: unknown): Promise<void> {
  return stderr.write(`error: ${printable(messageOf(error), 4096)}\n`);
}

function entryOf<T>(result: FleetResult<T>): object {
  if (result.ok) {
    return result;
  }
  const { error } = result;
  const details = error instanceof KubeletError ? { reason: error.reason, status: error.status } : {};
  return { ...result, error: { ...details, message: error.message } };
}

/**
 * Prints the outcomes as JSON, or as one table with the failures after it, and gives the exit code.
 * `rows` gets the nodes that answered.
 */
export async function report<T>(
  invocation: Invocation,
  results: FleetResult<T>[],
  header: Row,
  rows: (answers: { node: string; value: T }[]) => Row[],
): Promise<number> {
  const answers = results.filter((result) => result.ok);
  const failures = results.filter((result) => !result.ok);
  if (invocation.json) {
    await invocation.stdout.write(`${stringifyExact(results.map(entryOf), invocation.flags.watch ? 0 : 2)}\n`);
  } else if (answers.length > 0) {
    await invocation.stdout.write(table(header, rows(answers)));
  }
  for (const { error } of failures) {
    await complain(invocation, error);
  }
  return failures.length > 0 ? 1 : 0;
}

/** Copies a stream, as fast as the output takes it. */
export async function print(from: ReadableStream<Uint8Array>, to: Output): Promise<void> {
  for await (const chunk of from) {
    await to.write(chunk);
  }
}
