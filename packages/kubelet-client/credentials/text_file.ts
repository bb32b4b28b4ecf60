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
    const { createReadStream } = await import("node:fs");
    const { buffer } = await import("node:stream/consumers");
    // A pipe or a device has no size to ask for, so the read stops one byte past the limit.
    const bytes = await buffer(createReadStream(path, { end: MAX_FILE_BYTES }));
    if (bytes.length > MAX_FILE_BYTES) {
      throw new Error(`it is over the limit of ${MAX_FILE_BYTES} bytes`);
    }
    return await decodeText(bytes);
  } catch (cause) {
    const detail = `cannot read the ${what} file ${JSON.stringify(path)}: ${messageOf(cause)}`;
    throw new KubeletError("BadCredentials", detail, { cause });
  }
}
