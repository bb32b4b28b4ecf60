/** Answers a request about stored objects by calling the registry. */
import { badRequest, quote } from "../api/failures.ts";
import type { ApiObject, Input } from "../api/meta.ts";
import { isNotFound, StatusError } from "../api/status.ts";
import { checkTree, isTree } from "../encoding/tree.ts";
import { complain } from "../registry/intake.ts";
import type { DeleteOptions } from "../registry/options.ts";
import type { ResourceRegistry } from "../registry/resource_registry.ts";
import { decode, TypeMismatch } from "../schema/decode.ts";
import { deleteOptionsSchema } from "../schema/meta.ts";
import type { Struct } from "../schema/types.ts";
import { Causes } from "../validation/causes.ts";
import { APPLY_TYPE, mediaTypeOf, OBJECT_TYPES, parseBody, PATCH_TYPES, readBytes } from "./body.ts";
import { isDryRun, listOptions, writeOptions } from "./query.ts";
import { negotiate, reply } from "./reply.ts";
import type { Route } from "./route.ts";
import { watchReply } from "./watch_stream.ts";

/** One request on its way through the server. */
export interface Exchange {
  request: Request;
  url: URL;
  route: Route;
  warnings: Set<string>;
  /** Fails unless the caller may also create what it names. Absent when everybody may. */
  checkCreate: (() => Promise<void>) | undefined;
  /** Aborts when the server is stopping. */
  signal: AbortSignal | undefined;
  toStatusError(error: unknown): StatusError;
}

export interface Target {
  registry: ResourceRegistry<ApiObject>;
  schema: Struct;
}

export function methodNotAllowed({ request, route }: Exchange): StatusError {
  return new StatusError("MethodNotAllowed", `${request.method} is not allowed on ${quote(route.path)}`);
}

async function readDeleteOptions({ request, url, route, warnings }: Exchange): Promise<DeleteOptions> {
  const bytes = await readBytes(request);
  const tree = bytes.length
    ? await parseBody(bytes, mediaTypeOf(request, OBJECT_TYPES), deleteOptionsSchema, [])
    : { dryRun: url.searchParams.getAll("dryRun") };
  checkTree(tree);
  try {
    type Body = Pick<DeleteOptions, "preconditions"> & { dryRun?: string[]; propagationPolicy?: string };
    const { preconditions, dryRun = [], propagationPolicy } = decode<Body>(deleteOptionsSchema, tree);
    const causes = new Causes();
    const options = { preconditions, dryRun: isDryRun(causes, dryRun) };
    if (!options.dryRun && url.searchParams.has("dryRun")) {
      warnings.add(
        "this was no dry run: as in kube-apiserver, a DELETE with a body takes its options from the body alone",
      );
    }
    causes.oneOf("propagationPolicy", propagationPolicy, ["Background", "Foreground", "Orphan"]);
    causes.throwIfAny("DeleteOptions", "");
    return { ...options, namespace: route.namespace };
  } catch (error) {
    throw error instanceof TypeMismatch ? badRequest(`cannot read the DeleteOptions: ${error.message}`) : error;
  }
}

async function write(exchange: Exchange, { registry, schema }: Target): Promise<{ object: ApiObject; status: number }> {
  const { request, url, route: { verb, namespace, name = "", subresource }, warnings } = exchange;
  const type = mediaTypeOf(request, verb === "patch" ? Object.keys(PATCH_TYPES) : OBJECT_TYPES);
  const isApply = verb === "patch" ? type === APPLY_TYPE : undefined;
  let status = verb === "create" ? 201 : 200;
  const options = {
    ...writeOptions(url.searchParams, request.headers.get("user-agent"), isApply),
    namespace,
    onWarning: (text: string) => warnings.add(text),
    onCreate: () => status = 201,
  };
  const repeated: string[] = [];
  const body = await parseBody(await readBytes(request), type, schema, repeated);
  complain(repeated, options);
  const patchType = PATCH_TYPES[type as keyof typeof PATCH_TYPES];
  if (patchType && patchType !== "apply") {
    if (patchType !== "json" && !isTree(body)) throw badRequest("the patch must be a JSON object");
    return { object: await registry.patch(name, body as object, { ...options, type: patchType }), status };
  }
  if (!isTree(body)) throw badRequest("the body must be an object");
  const input = body as Input<ApiObject>;
  if (verb === "create") return { object: await registry.create(input, options), status };

  const given = isTree(body.metadata) ? body.metadata.name : undefined;
  if (isApply && !given && isTree(body.metadata ??= {})) body.metadata.name = name;
  else if (given !== name) throw badRequest(`the object's name ${quote(given ?? "")} is not the URL's, ${quote(name)}`);
  const put = (allowCreate: boolean) => registry[isApply ? "apply" : "update"](input, { ...options, allowCreate });
  // kube-apiserver lets a PUT create through the status subresource too.
  const mayCreate = verb === "update" || !subresource;
  const object = await put(mayCreate && !exchange.checkCreate).catch(async (error) => {
    if (!mayCreate || !exchange.checkCreate || !isNotFound(error)) throw error;
    await exchange.checkCreate();
    return await put(true);
  });
  return { object, status };
}

export async function serveResource(exchange: Exchange, target: Target): Promise<Response> {
  const { request, url, route: { verb, namespace, name, subresource } } = exchange;
  const { registry } = target;
  const format = negotiate(request.headers.get("accept"), url);
  if (verb === "list") {
    return reply(format, await registry.list({ ...listOptions(url.searchParams, false), namespace }));
  }
  if (verb === "watch") {
    const options = { ...listOptions(url.searchParams, true), namespace };
    if (name) options.fieldSelector = `metadata.name=${name.replace(/[\\,=]/g, "\\$&")}`;
    return watchReply((signal) => registry.watch({ ...options, signal }), format, exchange);
  }
  if (!namespace) throw methodNotAllowed(exchange);
  if (verb === "get" && name) return reply(format, await registry.get(name, { namespace }));
  if (name ? verb === "update" || verb === "patch" : verb === "create") {
    const { object, status } = await write(exchange, target);
    return reply(format, object, status);
  }
  if (verb === "delete" && name && !subresource) {
    return reply(format, await registry.delete(name, await readDeleteOptions(exchange)));
  }
  if (verb !== "deletecollection") throw methodNotAllowed(exchange);
  const options = { ...listOptions(url.searchParams, false), ...await readDeleteOptions(exchange) };
  return reply(format, await registry.deleteCollection(options));
}
