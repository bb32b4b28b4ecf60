/** Writing replies in the form that the client accepts. */
import { badRequest, quote } from "../api/failures.ts";
import type { ApiObject, ObjectList } from "../api/meta.ts";
import { StatusError } from "../api/status.ts";
import { printable } from "../encoding/text.ts";
import { stringifyYaml } from "../encoding/yaml.ts";
import { partialMetadata, type TableOptions, toTable } from "../table/table.ts";
import { JSON_TYPE, YAML_TYPE } from "./body.ts";

const MAX_WARNING_CHARS = 4096;

/** What to send, and how. */
export interface Format {
  type: string;
  convert(value: ApiObject | ObjectList<ApiObject>): unknown;
}

const AS_IT_IS: Format["convert"] = (value) =>
  "items" in value
    ? { ...value, items: value.items.map(({ kind: _kind, apiVersion: _version, ...item }) => item) }
    : value;

const AS_METADATA: Format["convert"] = (value) =>
  "items" in value
    ? { ...partialMetadata(value), kind: "PartialObjectMetadataList", items: value.items.map(partialMetadata) }
    : partialMetadata(value);

function asTable(query: URLSearchParams): Format["convert"] {
  const includeObject = query.get("includeObject") || "Metadata";
  if (!["None", "Metadata", "Object"].includes(includeObject)) {
    throw badRequest(`invalid includeObject ${quote(includeObject)}: expected None, Metadata or Object`);
  }
  return (value) => toTable(value as Parameters<typeof toTable>[0], { includeObject } as TableOptions);
}

/** Takes the first accepted form that can be given. Replies are never protobuf; clients that prefer it also accept JSON. */
export function negotiate(accept: string | null, url: URL): Format {
  for (const choice of (accept || "*/*").split(",")) {
    const [type, ...parameters] = choice.split(";").map((part) => part.trim());
    if (![JSON_TYPE, YAML_TYPE, "application/*", "*/*"].includes(type!)) continue;
    const as = parameters.find((parameter) => parameter.startsWith("as="))?.slice(3);
    if (as && !parameters.includes("v=v1")) continue;
    const convert = !as
      ? AS_IT_IS
      : as === "Table"
      ? asTable(url.searchParams)
      : /^PartialObjectMetadata(List)?$/.test(as) && AS_METADATA;
    if (convert) return { type: type === YAML_TYPE ? YAML_TYPE : JSON_TYPE, convert };
  }
  throw new StatusError("NotAcceptable", `only these media types can be sent: ${JSON_TYPE}, ${YAML_TYPE}`);
}

export function json(value: unknown, status = 200): Response {
  return new Response(JSON.stringify(value), { status, headers: { "content-type": JSON_TYPE } });
}

export function text(body: string, status = 200, type = "text/plain; charset=utf-8"): Response {
  return new Response(body, { status, headers: { "content-type": type } });
}

export async function reply(format: Format, value: ApiObject | ObjectList<ApiObject>, status = 200): Promise<Response> {
  const converted = format.convert(value);
  return format.type === JSON_TYPE ? json(converted, status) : text(await stringifyYaml(converted), status, YAML_TYPE);
}

export function addWarnings(response: Response, warnings: Set<string>): Response {
  let room = MAX_WARNING_CHARS;
  for (const warning of warnings) {
    const value = `299 - ${JSON.stringify(printable(warning))}`;
    if ((room -= value.length) < 0) break;
    response.headers.append("warning", value);
  }
  return response;
}
