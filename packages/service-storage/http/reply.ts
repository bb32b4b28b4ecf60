/** Writing replies in the form that the client accepts. */
import { badRequest, quote } from "../api/failures.ts";
import type { ObjectList, Resource } from "../api/meta.ts";
import { StatusError } from "../api/status.ts";
import { printable } from "../encoding/text.ts";
import { stringifyYaml } from "../encoding/yaml.ts";
import type { ResourceDefinition } from "../registry/definition.ts";
import { buildTable, isList, type MetaVersion, partialMetadata } from "../table/table.ts";
import { JSON_TYPE, YAML_TYPE } from "./body.ts";

const MAX_WARNING_CHARS = 4096;

type Readable = Resource | ObjectList<Resource>;

/** What to send, and how. */
export interface Format {
  type: string;
  convert(value: Readable): unknown;
  /** A bookmark has only a resource version, and so no row in a table. */
  convertBookmark(bookmark: { metadata: object }): unknown;
}

type Conversion = Omit<Format, "type">;

/** The items of a built-in list go without their kind, and those of a custom resource's list keep it. */
function asItIs({ schema }: ResourceDefinition): Conversion {
  return {
    convert(value) {
      if (!isList(value) || schema.open) {
        return value;
      }
      return { ...value, items: value.items.map(({ kind: _kind, apiVersion: _version, ...item }) => item) };
    },
    convertBookmark: (bookmark) => bookmark,
  };
}

function asMetadata(version: MetaVersion, wantsList: boolean): Conversion {
  const convertOne = (object: { metadata: object }) => partialMetadata(object, version);
  return {
    convert(value) {
      if (wantsList && !isList(value)) {
        throw new StatusError("NotAcceptable", "one object cannot be sent as a PartialObjectMetadataList");
      }
      if (!isList(value)) {
        return convertOne(value);
      }
      return { ...convertOne(value), kind: "PartialObjectMetadataList", items: value.items.map(convertOne) };
    },
    convertBookmark: convertOne,
  };
}

function asTable({ columns }: ResourceDefinition, version: MetaVersion, query: URLSearchParams): Conversion {
  const includeObject = query.get("includeObject") || "Metadata";
  if (includeObject !== "None" && includeObject !== "Metadata" && includeObject !== "Object") {
    throw badRequest(`invalid includeObject ${quote(includeObject)}: expected None, Metadata or Object`);
  }
  return {
    convert: (value) => buildTable(columns, value, { includeObject, version }),
    convertBookmark: (bookmark) => bookmark,
  };
}

/** The conversion that the parameters of one accepted media type ask for, if it can be made. */
function conversionFor(parameters: string[], url: URL, definition: ResourceDefinition): Conversion | undefined {
  const parameter = (name: string) => parameters.find((text) => text.startsWith(`${name}=`))?.slice(name.length + 1);
  const kind = parameter("as");
  if (!kind) {
    return asItIs(definition);
  }
  const version = parameter("v");
  if (version !== "v1" && version !== "v1beta1") {
    return;
  }
  if (kind === "Table") {
    return asTable(definition, version, url.searchParams);
  }
  if (/^PartialObjectMetadata(List)?$/.test(kind)) {
    return asMetadata(version, kind.endsWith("List"));
  }
}

/** Takes the first accepted form that can be given. Replies are never protobuf; clients that prefer it also accept JSON. */
export function negotiate(accept: string | null, url: URL, definition: ResourceDefinition): Format {
  for (const choice of (accept || "*/*").split(",")) {
    const [type = "", ...parameters] = choice.split(";").map((part) => part.trim());
    if (![JSON_TYPE, YAML_TYPE, "application/*", "*/*"].includes(type)) {
      continue;
    }
    const conversion = conversionFor(parameters, url, definition);
    if (conversion) {
      return { type: type === YAML_TYPE ? YAML_TYPE : JSON_TYPE, ...conversion };
    }
  }
  throw new StatusError("NotAcceptable", `only these media types can be sent: ${JSON_TYPE}, ${YAML_TYPE}`);
}

export function json(value: unknown, status = 200): Response {
  return new Response(JSON.stringify(value), { status, headers: { "content-type": JSON_TYPE } });
}

export function text(body: string, status = 200, type = "text/plain; charset=utf-8"): Response {
  return new Response(body, { status, headers: { "content-type": type } });
}

/** Sends a value in the format's media type, without converting it. */
export async function send(format: Format, value: unknown, status = 200): Promise<Response> {
  return format.type === JSON_TYPE ? json(value, status) : text(await stringifyYaml(value), status, YAML_TYPE);
}

export function reply(format: Format, value: Readable, status = 200): Promise<Response> {
  return send(format, format.convert(value), status);
}

export function addWarnings(response: Response, warnings: Set<string>): Response {
  let room = MAX_WARNING_CHARS;
  for (const warning of warnings) {
    const value = `299 - ${JSON.stringify(printable(warning))}`;
    if ((room -= value.length) < 0) {
      break;
    }
    response.headers.append("warning", value);
  }
  return response;
}
