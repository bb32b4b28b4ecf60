import { printable } from "../errors.ts";
import { choice, forbidOthers, parseArguments, UsageError } from "./arguments.ts";
import { type Command, complain } from "./command.ts";
import { exec } from "./exec.ts";
import { config, health, metrics, pods, stats } from "./inspect.ts";
import { logs } from "./logs.ts";
import { portForward } from "./port_forward.ts";
import { Target } from "./target.ts";
import type { Terminal } from "./terminal.ts";
import { top } from "./top.ts";
import { USAGE } from "./usage.ts";

const COMMANDS: Record<string, Command> = {
  health,
  pods,
  stats,
  top,
  metrics,
  config,
  logs,
  exec,
  "port-forward": portForward,
};

async function dispatch(args: readonly string[], terminal: Terminal): Promise<number> {
  const { flags, words: [word, ...operands], rest } = parseArguments(args);
  if (flags.help || word === "help" || word === undefined) {
    const asked = flags.help || word === "help";
    await (asked ? terminal.stdout : terminal.stderr).write(USAGE);
    return asked ? 0 : 2;
  }
  const command = COMMANDS[choice("the command", word, Object.keys(COMMANDS))]!;
  forbidOthers(flags, word, command.flags);
  const extra = operands[command.maxOperands] ?? (command === exec ? undefined : rest[0]);
  if (extra !== undefined) {
    throw new UsageError(`${word} does not take ${JSON.stringify(extra)}${command === exec ? " before --" : ""}`);
  }
  const json = choice("--output", flags.output, ["table", "json"]) === "json";
  const target = new Target(flags, terminal);
  try {
    return await command.run({ ...terminal, flags, operands, rest, json, target });
  } finally {
    await target.close();
  }
}

/** Runs a command line, and gives its exit code. */
export async function run(args: readonly string[], terminal: Terminal): Promise<number> {
  try {
    return await dispatch(args, terminal);
  } catch (error) {
    if (terminal.signal.aborted) return 0;
    // The library reports bad arguments with these two, and here its arguments are the user's.
    if (error instanceof UsageError || error instanceof TypeError || error instanceof RangeError) {
      await terminal.stderr.write(`error: ${printable(error.message)}\nRun with --help for usage.\n`);
      return 2;
    }
    await complain(terminal, error);
    return 1;
  }
}
