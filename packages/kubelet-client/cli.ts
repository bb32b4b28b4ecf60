/**
 * The `kubelet` command. Run it with `--help` for its commands and flags.
 *
 * ```sh
 * deno run --allow-net --allow-read --allow-env --allow-sys packages/kubelet-client/cli.ts logs web -n shop
 * ```
 *
 * @module
 */
import process from "node:process";
import { run } from "./cli/run.ts";
import { processTerminal } from "./cli/terminal.ts";

/** Runs the command on the standard streams, and gives its exit code: 0, 1 for a failure, 2 for wrong usage. */
export function main(args: readonly string[]): Promise<number> {
  return run(args, processTerminal());
}

if (import.meta.main) {
  process.exit(await main(process.argv.slice(2)));
}
