/** Markup that is safe to send. */
export class Html {
  constructor(readonly source: string) {}
}

type Part = Html | string | number | readonly Part[];

function sourceOf(part: Part): string {
  if (part instanceof Html) {
    return part.source;
  }
  if (typeof part === "object") {
    return part.map(sourceOf).join("");
  }
  return String(part).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** A template tag that escapes every value that is not {@linkcode Html} itself. */
export function html(strings: TemplateStringsArray, ...parts: Part[]): Html {
  // The templates' indents would be most of a large cluster's page.
  return new Html(String.raw({ raw: strings.map((text) => text.replace(/\s+/g, " ")) }, ...parts.map(sourceOf)));
}
