import { KubeletError, messageOf } from "../errors.ts";

const REREAD_MS = 10_000;
const MAX_FILE_BYTES = 16 * 1024 * 1024;

/** Decodes UTF-8, or UTF-16 that has a byte order mark. */
export function decodeText(bytes: Uint8Array): string {
  const mark = (bytes[0] ?? 0) << 8 | (bytes[1] ?? 0);
  return new TextDecoder(mark === 0xfffe ? "utf-16le" : mark === 0xfeff ? "utf-16be" : "utf-8").decode(bytes);
}

/** Reads a file of credentials. `what` names it in errors. */
export async function readTextFile(path: string, what: string): Promise<string> {
  try {
    const { readFile, stat } = await import("node:fs/promises");
    if ((await stat(path)).size > MAX_FILE_BYTES) throw new Error(`it is over the limit of ${MAX_FILE_BYTES} bytes`);
    return decodeText(await readFile(path));
  } catch (cause) {
    const detail = `cannot read the ${what} file ${JSON.stringify(path)}: ${messageOf(cause)}`;
    throw new KubeletError("BadCredentials", detail, { cause });
  }
}

/** Keeps a loaded value for a short while. If a later load fails, as it may in mid-rotation, the last value stands. */
export function rereading<T>(load: (last: T | undefined) => Promise<T>): (force?: boolean) => Promise<T> {
  let current: Promise<T> | undefined, last: T | undefined, loadedAt = 0;
  return (force = false) => {
    if (current && !force && Math.abs(Date.now() - loadedAt) < REREAD_MS) return current;
    loadedAt = Date.now();
    return current = load(last).then((value) => last = value, (error) => {
      if (last !== undefined) return last;
      current = undefined;
      throw error;
    });
  };
}
