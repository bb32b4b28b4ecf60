/** The Prometheus text format, 0.0.4. The parsers on npm take only whole pages, and are several times slower. */
import { printable } from "../errors.ts";
import { tooLarge } from "../transport/bytes.ts";
import { lineBlocks } from "../transport/lines.ts";
import { HASH, OPEN_BRACE, skipBlanks, SPACE, TAB } from "./characters.ts";
import { LabelParser, NO_LABELS, unescapeText } from "./labels.ts";
import type { MetricFamily } from "./types.ts";

const METRIC_NAME = /^[a-zA-Z_:][\w:]*/;
const COMMENT = /^#[ \t]*(HELP|TYPE)[ \t]+([a-zA-Z_:][\w:]*)(?:[ \t]+(.*))?$/s;
const TYPES = new Set(["counter", "gauge", "histogram", "summary", "untyped"]);
/** A value and perhaps a time, up to the end of the line. */
const NUMBERS = /[ \t]*([+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|[+-]?inf(?:inity)?|nan)(?:[ \t]+(-?\d+))?$/iy;

function belongsTo({ name, type }: MetricFamily, sample: string): boolean {
  if (sample === name) {
    return true;
  }
  if ((type !== "histogram" && type !== "summary") || !sample.startsWith(name)) {
    return false;
  }
  const suffix = sample.slice(name.length);
  return suffix === "_sum" || suffix === "_count" || (suffix === "_bucket" && type === "histogram");
}

function numberOf(text: string): number {
  const value = Number(text);
  if (!Number.isNaN(value) || /nan/i.test(text)) {
    return value;
  }
  return text.startsWith("-") ? -Infinity : Infinity;
}

class Parser {
  readonly #labels = new LabelParser();
  readonly #maxFamilyBytes: number;
  #finished: MetricFamily[] = [];
  #family: MetricFamily | undefined;
  #familySize = 0;
  /** The name of the last sample, if it is in the current family. */
  #sampleName = "";
  #lineNumber = 0;

  constructor(maxFamilyBytes: number) {
    this.#maxFamilyBytes = maxFamilyBytes;
  }

  /** Reads whole lines, and gives the families that they complete. */
  push(block: string): MetricFamily[] {
    let start = 0;
    while (start < block.length) {
      const newline = block.indexOf("\n", start);
      const end = newline < 0 ? block.length : newline;
      const line = block.slice(start, end).trim();
      start = end + 1;
      this.#lineNumber++;
      if (line.charCodeAt(0) === HASH) {
        this.#comment(line);
      } else if (line) {
        this.#sample(line);
      }
    }
    return this.#finished.splice(0);
  }

  end(): MetricFamily[] {
    return this.#family ? [this.#family] : [];
  }

  #open(name: string): MetricFamily {
    if (this.#family) {
      this.#finished.push(this.#family);
    }
    this.#familySize = 0;
    this.#sampleName = "";
    this.#family = { name, help: "", type: "untyped", samples: [] };
    return this.#family;
  }

  #comment(line: string): void {
    const [, keyword, name, text = ""] = COMMENT.exec(line) ?? [];
    if (name === undefined) {
      return;
    }
    const family = this.#family?.name === name ? this.#family : this.#open(name);
    if (keyword === "HELP") {
      family.help = unescapeText(text);
    } else if (TYPES.has(text)) {
      family.type = text as MetricFamily["type"];
    } else {
      throw this.#malformed("type", line);
    }
  }

  /** A sample's name. It is usually that of the sample before, which is cheaper to test for than to match. */
  #nameOf(line: string): string {
    const last = this.#sampleName;
    const afterLast = line.charCodeAt(last.length);
    if (last && (afterLast === OPEN_BRACE || afterLast === SPACE) && line.slice(0, last.length) === last) {
      return last;
    }
    const name = METRIC_NAME.exec(line)?.[0] ?? "";
    const next = line.charCodeAt(name.length);
    if (!name || (next !== OPEN_BRACE && next !== SPACE && next !== TAB)) {
      throw this.#malformed(
        "metric name",
        line,
      );
    }
    return name;
  }

  #sample(line: string): void {
    const name = this.#nameOf(line);
    let family = this.#family;
    if (!family || (name !== this.#sampleName && !belongsTo(family, name))) {
      family = this.#open(name);
    }
    this.#sampleName = name;
    let at = skipBlanks(line, name.length);
    let labels: typeof NO_LABELS | undefined = NO_LABELS;
    if (line.charCodeAt(at) === OPEN_BRACE) {
      // Only numbers follow the labels, so the last brace closes them whatever they hold.
      const close = line.lastIndexOf("}");
      labels = close < 0 ? undefined : this.#labels.parse(line.slice(at + 1, close));
      if (!labels) {
        throw this.#malformed("labels", line);
      }
      at = close + 1;
    }
    NUMBERS.lastIndex = at;
    const numbers = NUMBERS.exec(line);
    if (!numbers) {
      throw this.#malformed("value", line);
    }
    const timestampMs = numbers[2] === undefined ? undefined : Number(numbers[2]);
    family.samples.push({ name, labels, value: numberOf(numbers[1] ?? ""), timestampMs });
    this.#familySize += line.length;
    if (this.#familySize > this.#maxFamilyBytes) {
      throw tooLarge(`the metric ${family.name}`, this.#maxFamilyBytes, "maxResponseBytes");
    }
  }

  #malformed(part: string, line: string): SyntaxError {
    return new SyntaxError(`Cannot parse metrics: bad ${part} on line ${this.#lineNumber}: "${printable(line, 100)}"`);
  }
}

/**
 * Parses a page in the Prometheus text format.
 *
 * @throws {SyntaxError} At the first malformed line, with its number.
 * @example
 * ```ts
 * import { parseMetrics } from "@kube-ts/kubelet-client";
 *
 * const [family] = parseMetrics('# TYPE up gauge\nup{job="kubelet"} 1\n');
 * console.log(family?.samples[0]?.labels.job);
 * ```
 */
export function parseMetrics(text: string): MetricFamily[] {
  const parser = new Parser(Infinity);
  return [...parser.push(text), ...parser.end()];
}

/** Options of {@linkcode parseMetricsStream}. */
export interface ParseMetricsOptions {
  /** The most text that one family may take. Default: 64 MiB. */
  maxFamilyBytes?: number | undefined;
}

/**
 * Parses a page in the Prometheus text format as it arrives, holding one family at a time. A line may have 16 MiB.
 *
 * @throws {SyntaxError} At the first malformed line, with its number.
 */
export async function* parseMetricsStream(
  chunks: AsyncIterable<Uint8Array>,
  { maxFamilyBytes = 64 * 1024 * 1024 }: ParseMetricsOptions = {},
): AsyncGenerator<MetricFamily, void> {
  const parser = new Parser(maxFamilyBytes);
  for await (const block of lineBlocks(chunks)) {
    yield* parser.push(block);
  }
  yield* parser.end();
}
