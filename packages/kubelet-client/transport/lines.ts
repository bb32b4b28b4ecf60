import { concat, tooLarge } from "./bytes.ts";

const LINE_FEED = 10;
const MAX_LINE_BYTES = 16 * 1024 * 1024;

/** Decodes UTF-8 into blocks of whole lines. Only the last may lack its newline. */
export async function* lineBlocks(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<string, void> {
  // Whole lines hold whole characters, so the decoder needs no streaming mode, which is several times slower.
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  let held: Uint8Array[] = [];
  let heldBytes = 0;
  for await (const chunk of chunks) {
    const end = chunk.lastIndexOf(LINE_FEED) + 1;
    if (heldBytes + (end > 0 ? chunk.indexOf(LINE_FEED) : chunk.length) > MAX_LINE_BYTES) {
      throw tooLarge("a line", MAX_LINE_BYTES);
    }
    if (end > 0) {
      const lines = chunk.subarray(0, end);
      yield decoder.decode(heldBytes > 0 ? concat([...held, lines]) : lines);
      held = [];
      heldBytes = 0;
    }
    if (end < chunk.length) {
      held.push(chunk.slice(end));
    }
    heldBytes += chunk.length - end;
  }
  if (heldBytes > 0) {
    yield decoder.decode(concat(held));
  }
}

/** The lines of a block, without their endings. */
export function linesOf(block: string): string[] {
  const lines = block.split(/\r?\n/);
  if (lines.at(-1) === "") {
    lines.pop();
  }
  return lines;
}
