import { parseArgs } from "node:util";
import { parseDuration } from "./duration.ts";

export const HELP = `Reads Azure's Instance Metadata Service from inside a VM.

Usage: imds COMMAND [OPTIONS]

Commands:
  instance             the VM and its addresses, public ones from the load balancer included
  loadbalancer         what standard load balancers map to the VM
  events [--watch]     scheduled events; with --watch, each one as it appears, changes and finishes
  approve EVENT_ID...  let events start now, on every VM that they name
  token                a managed-identity token, which is a secret
      --resource URI     its audience (default https://management.azure.com/)
      --client-id ID, --object-id ID or --resource-id ID
                         a user-assigned identity
  attested [--nonce TEN_DIGITS]
                       the attested document, decoded but not verified

Options:
  --endpoint URL       default http://169.254.169.254
  --timeout DURATION   such as 500ms, 5s or 1h30m; retries included. By default the service has
                       5s to reply at all, and then 90s to succeed (130s for events)
  -o, --output FORMAT  text (default) or json
  -h, --help

Exit codes: 0, 1 for a failure, 2 for wrong usage.`;

/** The command line is wrong. */
export class UsageError extends Error {}

const OPTIONS = {
  endpoint: { type: "string" },
  timeout: { type: "string" },
  output: { type: "string", short: "o" },
  help: { type: "boolean", short: "h" },
  watch: { type: "boolean", short: "w" },
  resource: { type: "string" },
  "client-id": { type: "string" },
  "object-id": { type: "string" },
  "resource-id": { type: "string" },
  nonce: { type: "string" },
} as const;

const COMMON_FLAGS = ["endpoint", "timeout", "output"];
const COMMAND_FLAGS = {
  instance: [],
  loadbalancer: [],
  events: ["watch"],
  approve: [],
  token: ["resource", "client-id", "object-id", "resource-id"],
  attested: ["nonce"],
};

export type CommandName = keyof typeof COMMAND_FLAGS;

export interface Invocation {
  command: CommandName;
  operands: string[];
  flags: { [F in keyof typeof OPTIONS]?: (typeof OPTIONS)[F]["type"] extends "string" ? string : boolean };
  json: boolean;
  timeoutMs: number | undefined;
}

function parseTimeout(text: string): number {
  const ms = parseDuration(text);
  if (ms === undefined) {
    throw new UsageError(`Cannot use --timeout "${text}": expected a duration such as 500ms, 5s or 1h30m`);
  }
  return ms;
}

/** What the command line asks for; `undefined` if that is help. */
export function parseInvocation(args: string[]): Invocation | undefined {
  const { values: flags, positionals: [name, ...operands] } = parseArgs({
    args,
    options: OPTIONS,
    allowPositionals: true,
  });
  if (flags.help || name === "help") {
    return undefined;
  }
  if (name === undefined || !Object.hasOwn(COMMAND_FLAGS, name)) {
    const expected = `expected one of ${Object.keys(COMMAND_FLAGS).join(", ")}`;
    throw new UsageError(`${name === undefined ? "No command given" : `Unknown command "${name}"`}: ${expected}`);
  }
  const command = name as CommandName;
  const stray = Object.keys(flags).find((flag) => ![...COMMON_FLAGS, ...COMMAND_FLAGS[command]].includes(flag));
  if (stray) {
    throw new UsageError(`--${stray} does not apply to ${command}`);
  }
  if (command === "approve" && operands.length === 0) {
    throw new UsageError("approve needs an event ID");
  }
  if (command !== "approve" && operands.length > 0) {
    throw new UsageError(`Unexpected argument "${operands[0]}"`);
  }
  const { output = "text", timeout } = flags;
  if (output !== "text" && output !== "json") {
    throw new UsageError(`Cannot print as "${output}": expected text or json`);
  }
  return {
    command,
    operands,
    flags,
    json: output === "json",
    timeoutMs: timeout === undefined ? undefined : parseTimeout(timeout),
  };
}
