/** YAML as Kubernetes reads it. This is the only file that knows the YAML library, which loads on first use. */
import type { CST, ScalarTag } from "yaml";
import { badRequest, messageOf, tooLarge } from "../api/failures.ts";
import { parseJson } from "./json.ts";
import { MAX_DEPTH, tooDeep } from "./tree.ts";

/** Parsing costs some microseconds a token, and blocks other requests meanwhile. */
const MAX_TOKENS = 200_000;
/** The library walks the whole document for each one. */
const MAX_ALIASES = 100;

/** The YAML 1.1 scalars that Kubernetes knows. Dates and base-60 numbers stay strings there. */
const YAML_1_1: ScalarTag[] = [
  {
    tag: "tag:yaml.org,2002:bool",
    default: true,
    test: /^(?:[yYnN]|[yY]es|YES|[nN]o|NO|[oO]n|ON|[oO]ff|OFF)$/,
    resolve: (text) => /^(y|on)/i.test(text),
  },
  { tag: "tag:yaml.org,2002:int", default: true, test: /^0[0-7]+$/, resolve: (text) => parseInt(text, 8) },
];

export interface YamlOptions {
  /** Told of each key that a mapping repeats. The last value wins. */
  onDuplicate?: ((path: string) => void) | undefined;
  maxTokens?: number | undefined;
}

/** Parses each document that is not empty. JSON is tried first. */
export async function parseYaml(text: string, options: YamlOptions = {}): Promise<unknown[]> {
  const { onDuplicate, maxTokens = MAX_TOKENS } = options;
  if (/^\s*[{[]/.test(text)) {
    try {
      const duplicates: string[] = [];
      const value = parseJson(text, (path) => duplicates.push(path));
      for (const path of duplicates) onDuplicate?.(path);
      return [value];
    } catch { /* It may be YAML's flow style. */ }
  }
  const { Composer, isScalar, Lexer, LineCounter, Parser, visit } = await import("yaml");
  const lines = new LineCounter();
  const parser = new Parser(lines.addNewLine);
  const tokens: CST.Token[] = [];
  let count = 0;
  lines.addNewLine(0);
  for (const lexeme of new Lexer().lex(text.replace(/\r\n?/g, "\n"))) {
    tokens.push(...parser.next(lexeme));
    if (parser.stack.length > MAX_DEPTH) throw tooDeep();
    if (++count > maxTokens) throw tooLarge(`YAML is limited to ${maxTokens} tokens; send JSON instead`);
  }
  tokens.push(...parser.end());
  const composer = new Composer({
    schema: "core",
    customTags: (tags) => [...YAML_1_1, ...tags],
    merge: true,
    resolveKnownTags: false,
    uniqueKeys: false, // The library's check takes quadratic time.
    logLevel: "silent",
  });
  return Array.from(composer.compose(tokens), (document) => {
    const [error] = document.errors;
    if (error) throw badRequest(`invalid YAML at line ${lines.linePos(error.pos[0]).line}: ${error.message}`, error);
    let aliases = 0;
    visit(document, {
      Alias() {
        if (++aliases > MAX_ALIASES) throw badRequest(`a YAML document may use ${MAX_ALIASES} aliases`);
      },
      Map(_, map) {
        const seen = new Set<string>();
        for (const { key } of map.items) {
          if (!isScalar(key)) throw badRequest("a YAML key must be plain text; is a template's {{ … }} left in it?");
          const name = String(key.value);
          seen.has(name) ? onDuplicate?.(name) : seen.add(name);
        }
      },
    });
    try {
      return document.toJS() as unknown;
    } catch (error) {
      throw badRequest(`invalid YAML: ${messageOf(error)}`, error);
    }
  }).filter((value) => value !== null);
}

/** Writes YAML that readers of versions 1.1 and 1.2 read alike. */
export async function stringifyYaml(value: unknown): Promise<string> {
  const { stringify } = await import("yaml");
  return stringify(value, { compat: "yaml-1.1", aliasDuplicateObjects: false, lineWidth: 0 });
}
