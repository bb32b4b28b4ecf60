/** What the provider asks of the machine it runs on. Nothing here is touched until a call needs it. */
import { invalidSetting, messageOf } from "../errors.ts";

/** Reads an environment variable. */
export type Env = (name: string) => string | undefined;

/** Reads a variable if that needs no prompt, so that an optional override never costs a permission. */
export function grantedEnv(variable: string): string | undefined {
  // The global spares importing `node:process`, which is slow under Deno.
  if (typeof Deno === "undefined") {
    return globalThis.process.env[variable];
  }
  const { state } = Deno.permissions.querySync({ name: "env", variable });
  return state === "granted" ? Deno.env.get(variable) : undefined;
}

/** The machine's host name. */
export async function systemHostname(): Promise<string> {
  const { hostname } = await import("node:os");
  return hostname();
}

/** Reads a file that the setting `key` names. */
export async function readConfiguredFile(key: string, path: string): Promise<Uint8Array> {
  try {
    const { readFile } = await import("node:fs/promises");
    return await readFile(path);
  } catch (cause) {
    throw invalidSetting(key, `names a file that cannot be read: ${messageOf(cause)}`, cause);
  }
}
