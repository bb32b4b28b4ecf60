/**
 * The `serve`, `export` and `import` commands. Run with `--help` for their flags. They need `--allow-net`,
 * `--allow-read`, `--allow-write` and `--allow-env`; a kubeconfig also `--allow-sys`, and Deno KV `--unstable-kv`.
 *
 * @module
 */
import { messageOf } from "./api/failures.ts";
import { HELP, parseCommandLine, UsageError } from "./cli/flags.ts";
import { serve } from "./cli/serve.ts";
import { printable } from "./encoding/text.ts";

/** Runs the command, and gives its exit code: 0, 1 for a failure, 2 for wrong usage. */
export async function main(args: string[]): Promise<number> {
  try {
    const { command, file, flags } = parseCommandLine(args);
    if (flags.help) console.log(HELP);
    else if (command === "serve") await serve(flags);
    else if (command === "export") await (await import("./cli/export.ts")).exportObjects(flags, file);
    else await (await import("./cli/import.ts")).importObjects(flags, file);
    return 0;
  } catch (error) {
    console.error(printable(messageOf(error)));
    if (!(error instanceof UsageError)) return 1;
    console.error("Run with --help for usage");
    return 2;
  }
}

if (import.meta.main) Deno.exit(await main(Deno.args));
