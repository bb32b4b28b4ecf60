import { KubeletError, messageOf } from "../errors.ts";

const MAX_FILE_BYTES = 16 * 1024 * 1024;

/** Decodes UTF-8, or what a byte order mark names. The library is loaded on first use, to keep `mod.ts` quick. */
export async function decodeText(bytes: Uint8Array): Promise<string> {
  const { legacyHookDecode } = await import("@exodus/bytes/encoding-lite.js");
  return legacyHookDecode(bytes);
}

/**
 * Reads a file of credentials. `what` names it in errors.
 *
 * @throws {KubeletError} `BadCredentials`, if it cannot be read or is over 16 MiB.
 */
export async function readTextFile(path: string, what: string): Promise<string> {
  try {
    const { readFile, stat } = await import("node:fs/promises");
    const { size } = await stat(path);
    if (size > MAX_FILE_BYTES) {
      throw new Error(`it is over the limit of ${MAX_FILE_BYTES} bytes`);
    }
    return await decodeText(await readFile(path));
  } catch (cause) {
    const detail = `cannot read the ${what} file ${JSON.stringify(path)}: ${messageOf(cause)}`;
    throw new KubeletError("BadCredentials", detail, { cause });
  }
}
