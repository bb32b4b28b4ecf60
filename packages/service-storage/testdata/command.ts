/** Runs the command line in this process. */
import { main } from "../cli.ts";

/** Gives the exit code, and what was printed to either stream. */
export async function run(...args: string[]) {
  const { log, error } = console;
  const lines: string[] = [];
  const record = (line: string) => lines.push(line);
  Object.assign(console, { log: record, error: record });
  try {
    return { code: await main(args), said: lines.join("\n") };
  } finally {
    Object.assign(console, { log, error });
  }
}
