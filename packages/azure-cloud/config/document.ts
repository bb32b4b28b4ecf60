/** From a file's bytes to an untyped object. */

/** The largest configuration accepted. Real ones are about 2 KiB. */
export const MAX_CONFIG_BYTES = 256 * 1024;
const MAX_DEPTH = 32;
const JSON_STRING = /"(?:[^"\\\n]|\\.)*"/g;

/** Decodes UTF-8, or UTF-16 with a byte order mark. */
export function decodeText(bytes: Uint8Array): string {
  const mark = (bytes[0] ?? 0) << 8 | (bytes[1] ?? 0);
  const encoding = mark === 0xfffe ? "utf-16le" : mark === 0xfeff ? "utf-16be" : "utf-8";
  try {
    const text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
    if (!text.includes("\0")) return text;
  } catch { /* Reported below. */ }
  throw new SyntaxError("it is not UTF-8 text, nor UTF-16 with a byte order mark: save it as UTF-8");
}

/** Parses JSON or YAML into an object. Throws a `SyntaxError` that never quotes the source. */
export async function parseDocument(source: string | Uint8Array): Promise<Record<string, unknown>> {
  if (source.length > MAX_CONFIG_BYTES) throw new SyntaxError(`it is larger than ${MAX_CONFIG_BYTES / 1024} KiB`);
  const text = (typeof source === "string" ? source.replace(/^\ufeff/, "") : decodeText(source))
    .replace(/\r\n?/g, "\n");
  const structure = text.replace(JSON_STRING, "");
  checkDepth(structure);
  const value = parseJson(text, structure) ?? (await import("./yaml.ts")).parseYaml(text) ?? {};
  if (!isObject(value)) {
    throw new SyntaxError(`it holds ${Array.isArray(value) ? "a list" : "a single value"}, expected keys and values`);
  }
  return value;
}

/** Whether a parsed value is an object with keys. */
export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function checkDepth(structure: string): void {
  let depth = 0;
  for (const [bracket] of structure.matchAll(/[[\]{}]/g)) {
    depth = Math.max(0, depth + ("[{".includes(bracket) ? 1 : -1));
    if (depth > MAX_DEPTH) throw new SyntaxError(`it is nested more than ${MAX_DEPTH} levels deep`);
  }
}

/** Gives up where `JSON.parse` would silently drop a repeated key, so that the YAML parser can say where it is. */
function parseJson(text: string, structure: string): unknown {
  const colons = (json: string) => json.split(":").length;
  try {
    const value: unknown = JSON.parse(text);
    return colons(structure) === colons(JSON.stringify(value).replace(JSON_STRING, "")) ? value : undefined;
  } catch {
    return undefined;
  }
}
