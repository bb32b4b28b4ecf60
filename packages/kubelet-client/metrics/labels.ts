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
    if (known) return known;
    const labels = this.#read(text);
    if (!labels) return undefined;
    if ((this.#rememberedChars += text.length) > MAX_REMEMBERED_CHARS) {
      this.#sets.clear();
      this.#rememberedChars = 0;
    }
    this.#sets.set(text, labels);
    return labels;
  }

  #read(text: string): Labels | undefined {
    const labels: Record<string, string> = {};
    const escapes = text.includes("\\");
    for (let at = 0, index = 0; at < text.length; index++) {
      let name = this.#names[index];
      let open = at + (name?.length ?? 0) + 1;
      if (!name || text.charCodeAt(open - 1) !== 61 || text.charCodeAt(open) !== 34 || !text.startsWith(name, at)) {
        open = text.indexOf('"', at);
        if (open < 0) return text.slice(at).trim() === "" ? Object.freeze(labels) : undefined;
        const before = text.slice(at, open).trim();
        name = before.slice(0, -1).trimEnd();
        if (!before.endsWith("=") || !LABEL_NAME.test(name)) return undefined;
        this.#names[index] = name;
      }
      const close = escapes ? closingQuote(text, open) : text.indexOf('"', open + 1);
      if (close < 0) return undefined;
      const value = escapes ? unescapeText(text.slice(open + 1, close)) : text.slice(open + 1, close);
      if (name === "__proto__") Object.defineProperty(labels, name, { value, enumerable: true, configurable: true });
      else labels[name] = value;
      at = close + 1;
      while (text.charCodeAt(at) === 32 || text.charCodeAt(at) === 9) at++;
      if (at < text.length && text.charCodeAt(at++) !== 44) return undefined;
    }
    return Object.freeze(labels);
  }
}

function closingQuote(text: string, open: number): number {
  for (let at = open + 1; at < text.length; at++) {
    const char = text.charCodeAt(at);
    if (char === 34) return at;
    if (char === 92) at++;
  }
  return -1;
}
