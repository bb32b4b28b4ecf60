/** JSON with the two checks that `JSON.parse` lacks: nesting depth and repeated keys. */
import { badRequest, messageOf } from "../api/failures.ts";
import { formatPath, MAX_DEPTH, tooDeep } from "./tree.ts";

const MAX_REPORTED = 100;

function endOfString(text: string, start: number): number {
  let at = start + 1;
  while (at < text.length && text[at] !== '"') at += text[at] === "\\" ? 2 : 1;
  return at;
}

/** Parses a document, and reports the path of each key that an object repeats. The last value wins. */
export function parseJson(text: string, onDuplicate?: (path: string) => void): unknown {
  const open: { keys: Set<string> | undefined; step: string | number }[] = [];
  let expectsKey = false, duplicates = 0;
  for (let at = 0; at < text.length; at++) {
    const char = text[at];
    const top = open[open.length - 1];
    if (char === '"') {
      const end = endOfString(text, at);
      if (expectsKey && top?.keys) {
        const key = top.step = text.slice(at + 1, end);
        if (!top.keys.has(key)) top.keys.add(key);
        else if (++duplicates <= MAX_REPORTED) onDuplicate?.(formatPath(open.map(({ step }) => step)));
      }
      expectsKey = false;
      at = end;
    } else if (char === "{" || char === "[") {
      expectsKey = char === "{";
      if (open.push({ keys: expectsKey ? new Set() : undefined, step: 0 }) > MAX_DEPTH) throw tooDeep();
    } else if (char === "}" || char === "]") open.pop();
    else if (char === "," && top) {
      expectsKey = top.keys !== undefined;
      if (!expectsKey) top.step = Number(top.step) + 1;
    }
  }
  try {
    return JSON.parse(text);
  } catch (error) {
    throw badRequest(`invalid JSON: ${messageOf(error)}`, error);
  }
}
