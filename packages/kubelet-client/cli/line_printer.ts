import type { Output } from "./terminal.ts";

const MAX_HELD_CHARACTERS = 64 * 1024;
/** The longest that a line is held. It is too short for a person to notice. */
const MAX_HELD_MS = 25;

/** Prints lines in batches, because a write costs more than anything else that is done for a line. */
export async function printLines<T>(
  lines: AsyncIterable<T>,
  format: (line: T) => string,
  output: Output,
): Promise<void> {
  let held = "";
  let timer: ReturnType<typeof setTimeout> | undefined;
  let written = Promise.resolve();
  let unwritten = 0;

  function flush(): void {
    clearTimeout(timer);
    timer = undefined;
    const text = held;
    held = "";
    written = written.then(async () => {
      await output.write(text);
      unwritten -= text.length;
    });
    written.catch(() => {}); // The failure is thrown where `written` is next awaited.
  }

  try {
    for await (const line of lines) {
      const text = `${format(line)}\n`;
      held += text;
      unwritten += text.length;
      timer ??= setTimeout(flush, MAX_HELD_MS);
      if (unwritten > MAX_HELD_CHARACTERS) {
        flush();
        await written;
      }
    }
  } finally {
    flush();
    await written;
  }
}
