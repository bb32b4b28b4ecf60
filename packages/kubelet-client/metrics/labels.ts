import { BACKSLASH, COMMA, EQUALS, QUOTE, skipBlanks } from "./characters.ts";

type Labels = Readonly<Record<string, string>>;

export const NO_LABELS: Labels = Object.freeze({});
const MAX_REMEMBERED_CHARS = 4 * 1024 * 1024;
const LABEL_NAME = /^[a-zA-Z_]\w*$/;

/** Undoes `\\`, `\"` and `\n`. */
export function unescapeText(text: string): string {
  return text.includes("\\") ? text.replace(/\\([\\"n])/g, (_all, char) => char === "n" ? "\n" : char) : text;
}

/** Parses what stands between a sample's braces. cAdvisor repeats each container's labels in dozens of families. */
export class LabelParser {
  readonly #sets = new Map<string, Labels>();
  #rememberedChars = 0;
  /** The last set's names. Using the same strings again spares checking and interning them. */
  readonly #names: string[] = [];

  /** Gives nothing if the text is malformed. */
  parse(text: string): Labels | undefined {
    const known = this.#sets.get(text);
    if (known) {
      return known;
    }
    const labels = this.#read(text);
    if (!labels) {
      return undefined;
    }
    this.#rememberedChars += text.length;
    if (this.#rememberedChars > MAX_REMEMBERED_CHARS) {
      this.#sets.clear();
      this.#rememberedChars = 0;
    }
    this.#sets.set(text, labels);
    return labels;
  }

  #read(text: string): Labels | undefined {
    const labels: Record<string, string> = {};
    const escapes = text.includes("\\");
    let at = 0;
    for (let index = 0; at < text.length; index++) {
      // Expect the name that the last set had here, followed by `="`, and search only if it is not there.
      let name = this.#names[index];
      let open = at + (name?.length ?? 0) + 1;
      if (
        !name || text.charCodeAt(open - 1) !== EQUALS || text.charCodeAt(open) !== QUOTE || !text.startsWith(name, at)
      ) {
        open = text.indexOf('"', at);
        if (open < 0) {
          return text.slice(at).trim() === "" ? Object.freeze(labels) : undefined;
        }
        const before = text.slice(at, open).trim();
        name = before.slice(0, -1).trimEnd();
        if (!before.endsWith("=") || !LABEL_NAME.test(name)) {
          return undefined;
        }
        this.#names[index] = name;
      }
      const close = escapes ? closingQuote(text, open) : text.indexOf('"', open + 1);
      if (close < 0) {
        return undefined;
      }
      const value = escapes ? unescapeText(text.slice(open + 1, close)) : text.slice(open + 1, close);
      // Assigning to this name would set the prototype.
      if (name === "__proto__") {
        Object.defineProperty(labels, name, { value, enumerable: true, configurable: true });
      } else {
        labels[name] = value;
      }
      at = skipBlanks(text, close + 1);
      if (at < text.length && text.charCodeAt(at) !== COMMA) {
        return undefined;
      }
      at++;
    }
    return Object.freeze(labels);
  }
}

function closingQuote(text: string, open: number): number {
  for (let at = open + 1; at < text.length; at++) {
    const char = text.charCodeAt(at);
    if (char === QUOTE) {
      return at;
    }
    if (char === BACKSLASH) {
      at++;
    }
  }
  return -1;
}
