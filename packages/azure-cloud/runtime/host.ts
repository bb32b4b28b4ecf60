/** What the provider asks of the machine it runs on. Nothing here is touched until a call needs it. */
import { AzureError, messageOf } from "./error.ts";

/** Reads an environment variable. */
export type Env = (name: string) => string | undefined;

/** Reads a variable if that needs no prompt, so that an optional override never costs a permission. */
export function grantedEnv(variable: string): string | undefined {
  // The global spares importing `node:process`, which is slow under Deno.
  if (typeof Deno === "undefined") return globalThis.process.env[variable];
  return Deno.permissions.querySync({ name: "env", variable }).state === "granted" ? Deno.env.get(variable) : undefined;
}

/** The machine's host name. */
export async function systemHostname(): Promise<string> {
  return (await import("node:os")).hostname();
}

/** Reads a file that the setting `key` names. */
export async function readConfiguredFile(key: string, path: string): Promise<Uint8Array> {
  try {
    return await (await import("node:fs/promises")).readFile(path);
  } catch (cause) {
    throw invalidSetting(key, `names a file that cannot be read: ${messageOf(cause)}`, cause);
  }
}

/** The error for a setting that turns out to be unusable when it is needed. */
export function invalidSetting(key: string, message: string, cause?: unknown): AzureError {
  return new AzureError("InvalidConfig", `${key} ${message}`, { cause, problems: [{ key, message }] });
}
