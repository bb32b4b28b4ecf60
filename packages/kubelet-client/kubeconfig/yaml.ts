/** The only file that knows the YAML library. The library is loaded only for a text that is not JSON. */
import type { Document, Tags } from "yaml";

/** Go's parser leaves dates and numbers such as `12:30` as strings. */
function withoutTimes(tags: Tags): Tags {
  return tags.filter((tag) => typeof tag === "string" || !(tag.format === "TIME" || tag.tag.endsWith(":timestamp")));
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

async function parseDocuments(text: string): Promise<Document[]> {
  const { parseAllDocuments } = await import("yaml");
  const options = { version: "1.1", logLevel: "error", uniqueKeys: false, customTags: withoutTimes } as const;
  // The library does not take a lone carriage return for a line break, though YAML does.
  return parseAllDocuments(text.replace(/\r(?!\n)/g, "\n"), options);
}

/**
 * Parses JSON, or the first document of YAML 1.1, as Kubernetes does.
 *
 * @throws {SyntaxError} With a line number but none of the text, since files hold secrets.
 */
export async function parseYaml(text: string): Promise<unknown> {
  const json = parseJson(text);
  if (json !== undefined) {
    return json;
  }
  const [document] = await parseDocuments(text);
  const error = document?.errors[0];
  if (error) {
    const problem = error.code.toLowerCase().replaceAll("_", " ");
    throw new SyntaxError(`it is not valid YAML at line ${error.linePos?.[0].line}: ${problem}`);
  }
  try {
    return document?.toJS();
  } catch {
    throw new SyntaxError("it is not valid YAML: an alias has no anchor, or its aliases expand too far");
  }
}

/** Sets fields of the mapping at `path`. JSON stays JSON, and YAML keeps its comments. */
export async function setFields(
  text: string,
  path: readonly (string | number)[],
  fields: Record<string, string>,
): Promise<string> {
  const documents = await parseDocuments(text);
  const [document] = documents;
  for (const [name, value] of Object.entries(fields)) {
    document?.setIn([...path, name], value);
  }
  if (parseJson(text) !== undefined) {
    return `${JSON.stringify(document?.toJS(), undefined, 2)}\n`;
  }
  return documents.map((each) => each.toString({ lineWidth: 0 })).join("");
}
