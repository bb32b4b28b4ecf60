/** Text as people save it. */

/** Decodes UTF-8, or UTF-16 with a byte order mark. The mark is dropped. Throws a `TypeError` on other bytes. */
export function decodeText(bytes: Uint8Array): string {
  const mark = (bytes[0] ?? 0) << 8 | (bytes[1] ?? 0);
  if (mark !== 0xfffe && mark !== 0xfeff) return UTF_8.decode(bytes);
  return new TextDecoder(mark === 0xfffe ? "utf-16le" : "utf-16be", { fatal: true }).decode(bytes);
}

const UTF_8 = new TextDecoder("utf-8", { fatal: true });

/** Whether the text takes at most this much in UTF-8. Short text is not encoded to find out. */
export function fitsIn(text: string, maxBytes: number): boolean {
  return text.length * 3 <= maxBytes || new TextEncoder().encode(text).length <= maxBytes;
}

/** Escapes all but printable ASCII, for a header or a terminal. */
export function printable(text: string): string {
  return text.replace(/[^ -~]/g, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`);
}
