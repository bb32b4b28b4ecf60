/** Reading the files that flags name. */
import { messageOf, quote } from "../api/failures.ts";
import { decodeText } from "../encoding/text.ts";

const MAX_FILE_BYTES = 256 * 1024 * 1024;

/** `-` is standard input. */
export async function readText(path: string, what: string): Promise<string> {
  try {
    const chunks: Uint8Array<ArrayBuffer>[] = [];
    let size = 0;
    for await (const chunk of (path === "-" ? Deno.stdin : await Deno.open(path)).readable) {
      if ((size += chunk.length) > MAX_FILE_BYTES) throw new RangeError("it is larger than 256 MiB");
      chunks.push(chunk);
    }
    return decodeText(await new Blob(chunks).bytes());
  } catch (error) {
    const why = error instanceof TypeError ? "it is not UTF-8 or UTF-16 text" : messageOf(error);
    throw new Error(`Cannot read ${what} ${quote(path)}: ${why}`, { cause: error });
  }
}
