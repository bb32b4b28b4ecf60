/** Running the programs that checks and packing rely on. */

/** Gives the program's standard output, or throws with all that it printed. */
export async function run(command: string, args: string[], options: Deno.CommandOptions = {}): Promise<string> {
  const result = await new Deno.Command(command, { ...options, args, stdin: "null" }).output();
  const decoder = new TextDecoder();
  const stdout = decoder.decode(result.stdout);
  if (result.success) {
    return stdout;
  }
  const printed = (stdout + decoder.decode(result.stderr)).trimEnd().replace(/^/gm, "  ");
  const call = [command, ...args].join(" ");
  throw new Error(`${call.length > 200 ? `${call.slice(0, 200)}…` : call} exited with ${result.code}\n${printed}`);
}

/** Runs the Deno that runs this script. */
export function deno(args: string[], cwd: string): Promise<string> {
  return run(Deno.execPath(), args, { cwd });
}

type CompilerScript = "describe_api.ts" | "lower_using.ts" | "newer_builtins.ts";

/** Runs a script of `compiler/` outside the workspace: in `deno.lock`, TypeScript would be every user's download. */
export function compiler(script: CompilerScript, args: string[]): Promise<string> {
  const flags = ["--quiet", "--no-config", "--no-lock", "--allow-read", "--allow-env"];
  return run(Deno.execPath(), ["run", ...flags, import.meta.resolve(`./compiler/${script}`), ...args]);
}
