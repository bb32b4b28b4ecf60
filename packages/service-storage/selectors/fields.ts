/** Field selectors, such as `spec.type=NodePort,metadata.name!=web`. */
import { badRequest, quote } from "../api/failures.ts";
import type { Resource } from "../api/meta.ts";
import { own } from "../encoding/tree.ts";

export function parseFieldSelector<T extends Resource>(
  selector: string,
  selectable: Record<string, (object: T) => string>,
  isNamespaced: boolean,
): (object: T) => boolean {
  const readers: typeof selectable = {
    "metadata.name": ({ metadata }) => metadata.name,
    ...selectable,
  };
  if (isNamespaced) {
    readers["metadata.namespace"] = ({ metadata }) => metadata.namespace ?? "";
  }
  const tests = (selector.match(/(?:\\.?|[^\\,])+/gs) ?? []).map((term) => {
    const [, field, operator, escaped] = /^([^=!]*)(!=|==?)((?:\\[\\,=]|[^\\=])*)$/.exec(term) ?? [];
    if (field === undefined || escaped === undefined) {
      throw badRequest(`invalid field selector ${quote(selector)}: expected field=value or field!=value`);
    }
    const read = own(readers, field);
    if (!read) {
      throw badRequest(`field label not supported: ${quote(field)}; use ${Object.keys(readers).join(", ")}`);
    }
    const value = escaped.replace(/\\(.)/g, "$1");
    return (object: T) => (read(object) === value) === (operator !== "!=");
  });
  return (object) => tests.every((test) => test(object));
}
