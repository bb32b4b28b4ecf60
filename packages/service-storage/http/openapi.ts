/** The OpenAPI documents that `kubectl apply` and `kubectl explain` read, made from the schemas. */
import type { Tree } from "../encoding/tree.ts";
import { endpointsSchema } from "../schema/endpoints.ts";
import { serviceSchema } from "../schema/service.ts";
import type { List, Struct, Type } from "../schema/types.ts";
import { JSON_TYPE, OBJECT_TYPES, PATCH_TYPES } from "./body.ts";

const SCALARS = {
  string: { type: "string" },
  boolean: { type: "boolean" },
  int32: { type: "integer", format: "int32" },
  int64: { type: "integer", format: "int64" },
  time: { type: "string", format: "date-time" },
  microTime: { type: "string", format: "date-time" },
  bytes: { type: "string", format: "byte" },
  quantity: { oneOf: [{ type: "string" }, { type: "number" }] },
  fieldsV1: { type: "object" },
};
const INT_OR_STRING = "io.k8s.apimachinery.pkg.util.intstr.IntOrString";
const GVK = "x-kubernetes-group-version-kind";

function reference(name: string): Tree {
  return { $ref: `#/components/schemas/${name}` };
}

function listExtensions({ keys }: List): Tree {
  if (!keys) return { "x-kubernetes-list-type": "atomic" };
  const keyed = keys.length && { "x-kubernetes-list-map-keys": keys, "x-kubernetes-patch-merge-key": keys[0] };
  return { "x-kubernetes-list-type": keyed ? "map" : "set", "x-kubernetes-patch-strategy": "merge", ...keyed || {} };
}

/** Describes a type, and adds the structs that it uses to `schemas`. */
function describe(type: Type, schemas: Record<string, Tree>): Tree {
  if (type.kind === "intOrString") return { allOf: [reference(INT_OR_STRING)] };
  if (type.kind === "list") return { type: "array", items: describe(type.items, schemas), ...listExtensions(type) };
  if (type.kind !== "map" && type.kind !== "struct") return SCALARS[type.kind];
  const object = { type: "object", "x-kubernetes-map-type": type.atomic ? "atomic" : undefined };
  if (type.kind === "map") return { ...object, additionalProperties: describe(type.values, schemas) };
  const fields = [...type.fields];
  const required = fields.filter(([, { zero }]) => zero === "required").map(([name]) => name);
  const properties = fields.map(([name, field]) => {
    return [name, { ...describe(field.type, schemas), description: field.doc, default: field.default }];
  });
  schemas[type.name] = {
    ...object,
    description: type.doc,
    required: required.length ? required : undefined,
    properties: Object.fromEntries(properties),
  };
  return { allOf: [reference(type.name)] };
}

function pathsOf(resource: string, kind: string, schema: Struct, subresources: string[]): Tree {
  const parameter = (name: string, where: string) => ({
    name,
    in: where,
    required: where === "path",
    schema: SCALARS.string,
  });
  const content = (types: string[], of: Tree) => ({
    content: Object.fromEntries(types.map((type) => [type, { schema: of }])),
  });
  const object = reference(schema.name), anything = { type: "object" };
  const operation = (action: string, query: string[], body?: Tree) => ({
    "x-kubernetes-action": action,
    [GVK]: { group: "", version: "v1", kind },
    parameters: query.map((name) => parameter(name, "query")),
    requestBody: body,
    responses: {
      200: { description: "OK", ...content([JSON_TYPE], /list|collection/.test(action) ? anything : object) },
    },
  });
  const selectors = ["labelSelector", "fieldSelector"], writing = ["dryRun", "fieldManager", "fieldValidation"];
  const list = operation("list", [...selectors, "limit", "continue", "resourceVersion", "watch", "timeoutSeconds"]);
  const single = {
    parameters: [parameter("namespace", "path"), parameter("name", "path")],
    get: operation("get", []),
    put: operation("put", writing, content(OBJECT_TYPES, object)),
    patch: operation("patch", [...writing, "force"], content(Object.keys(PATCH_TYPES), anything)),
  };
  const base = `/api/v1/namespaces/{namespace}/${resource}`;
  return {
    [`/api/v1/${resource}`]: { get: list },
    [base]: {
      parameters: [parameter("namespace", "path")],
      get: list,
      post: operation("post", writing, content(OBJECT_TYPES, object)),
      delete: operation("deletecollection", [...selectors, "dryRun"]),
    },
    [`${base}/{name}`]: { ...single, delete: operation("delete", ["dryRun"]) },
    ...Object.fromEntries(subresources.map((name) => [`${base}/{name}/${name}`, single])),
  };
}

export function openApiV3(): Tree {
  const schemas: Record<string, Tree> = {
    [INT_OR_STRING]: { format: "int-or-string", oneOf: [{ type: "integer" }, { type: "string" }] },
  };
  const paths: Tree = {};
  const kinds: [string, string, Struct, string[]][] = [
    ["services", "Service", serviceSchema, ["status"]],
    ["endpoints", "Endpoints", endpointsSchema, []],
  ];
  for (const [resource, kind, schema, subresources] of kinds) {
    describe(schema, schemas);
    schemas[schema.name]![GVK] = [{ group: "", version: "v1", kind }];
    Object.assign(paths, pathsOf(resource, kind, schema, subresources));
  }
  return { openapi: "3.0.0", info: { title: "kube-ts", version: "v1" }, paths, components: { schemas } };
}

/**
 * A version 2 document in protobuf that says only `swagger: "2.0"`. kubectl fetches one to check a `kind: List` file
 * itself; finding no schema in it, it leaves the checks to the server.
 */
export function emptyOpenApiV2(): Uint8Array<ArrayBuffer> {
  return Uint8Array.of(0x0a, 3, ...new TextEncoder().encode("2.0"));
}
