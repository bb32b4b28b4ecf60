/** The Kubernetes API for Services and Endpoints, as a function from `Request` to `Response`. */
import { internalError, messageOf, quote } from "../api/failures.ts";
import type { ApiObject } from "../api/meta.ts";
import { StatusError } from "../api/status.ts";
import type { ServiceProxy } from "../proxy/service_proxy.ts";
import type { ResourceRegistry } from "../registry/resource_registry.ts";
import type { Logger, ServiceRegistry } from "../registry/service_registry.ts";
import { endpointsSchema } from "../schema/endpoints.ts";
import { serviceSchema } from "../schema/service.ts";
import type { Struct } from "../schema/types.ts";
import { type Authenticator, type Authorizer, checkAccess, identify } from "./access.ts";
import { DISCOVERY, SLICE_GROUP } from "./discovery.ts";
import { Metrics } from "./metrics.ts";
import { emptyOpenApiV2, openApiV3 } from "./openapi.ts";
import { addWarnings, json, text } from "./reply.ts";
import { type Route, routeOf } from "./route.ts";
import { type Exchange, methodNotAllowed, serveResource, type Target } from "./verbs.ts";
import { serveNamespace, serveSlices } from "./views.ts";

/** Options of {@linkcode createHandler}. */
export interface HandlerOptions {
  /** Defaults to letting everybody in as `system:anonymous`. The health paths and `/version` never ask. */
  authenticate?: Authenticator | undefined;
  /** Defaults to allowing everything. */
  authorize?: Authorizer | undefined;
  /** Serves the `proxy` subresource. Without one, that answers 503. */
  proxy?: ServiceProxy | undefined;
  /** Ends every open watch, so that a server can shut down. */
  signal?: AbortSignal | undefined;
  /** Told of unexpected errors, whose details clients are not sent. Defaults to none. */
  logger?: Logger | undefined;
}

const PUBLIC_PATHS = new Set(["/healthz", "/livez", "/readyz", "/version"]);
const COUNTED_VERBS = new Set(["get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"]);

function noSuchPath({ path }: Route): StatusError {
  return new StatusError("NotFound", `the server could not find the requested resource: ${quote(path)}`);
}

/**
 * Serves a registry to kubectl and Kubernetes client libraries. Mount it at the root of its origin.
 *
 * ```ts
 * import { createHandler, ServiceRegistry } from "@kube-ts/service-storage";
 *
 * const handler = createHandler(new ServiceRegistry());
 * const response = await handler(new Request("http://localhost/api/v1/services"));
 * console.log(await response.json());
 * ```
 */
export function createHandler(
  registry: ServiceRegistry,
  options: HandlerOptions = {},
): (request: Request) => Promise<Response> {
  const { authenticate, authorize, proxy, signal, logger } = options;
  const metrics = new Metrics();
  const target = (of: unknown, schema: Struct): Target => ({ registry: of as ResourceRegistry<ApiObject>, schema });
  const targets = new Map([
    ["services/", target(registry, serviceSchema)],
    ["services/status", target(registry.status, serviceSchema)],
    ["endpoints/", target(registry.endpoints, endpointsSchema)],
  ]);

  function toStatusError(error: unknown): StatusError {
    if (error instanceof StatusError) return error;
    logger?.warn("Cannot answer a request", { error: error instanceof Error ? error.stack : messageOf(error) });
    return internalError("see the server's log", error);
  }

  async function admit(request: Request, route: Route): Promise<Exchange["checkCreate"]> {
    const user = await identify(request, authenticate);
    if (!authorize) return;
    await checkAccess(user, route, authorize);
    return () => checkAccess(user, { ...route, verb: "create" }, authorize);
  }

  async function servePath(exchange: Exchange): Promise<Response> {
    if (!["get", "head"].includes(exchange.route.verb)) throw methodNotAllowed(exchange);
    const path = exchange.route.path.replace(/\/$/, "");
    switch (path) {
      case "/livez":
        return text("ok");
      case "/healthz":
      case "/readyz":
        return registry.ready().then(() => text("ok"), () => text("the store is not ready", 503));
      case "/metrics":
        return text(metrics.render(await registry.usage()), 200, "text/plain; version=0.0.4; charset=utf-8");
      case "/openapi/v2":
        return new Response(emptyOpenApiV2(), { headers: { "content-type": "application/octet-stream" } });
    }
    const document = path === "/openapi/v3/api/v1" ? openApiV3() : DISCOVERY.get(path);
    if (!document) throw noSuchPath(exchange.route);
    return json(document);
  }

  function dispatch(exchange: Exchange): Response | Promise<Response> {
    const { request, route } = exchange;
    const { apiGroup, resource, subresource = "", namespace, name, rest } = route;
    if (!resource) return servePath(exchange);
    if (apiGroup === SLICE_GROUP && resource === "endpointslices") return serveSlices(exchange, registry);
    if (apiGroup || (name && !namespace)) throw noSuchPath(route);
    if (resource === "namespaces" && name) return serveNamespace(exchange);
    if (resource === "services" && subresource === "proxy" && name) {
      if (!proxy) {
        throw new StatusError("ServiceUnavailable", "this server has no pod source, so it cannot proxy to Services");
      }
      return proxy.forward(name, request, {
        namespace,
        pathPrefix: route.path.slice(0, route.path.length - rest.length),
      });
    }
    const found = targets.get(`${resource}/${subresource}`);
    if (!found || rest.length > 1) throw noSuchPath(route);
    return serveResource(exchange, found);
  }

  function count(route: Route | undefined, code: number, started: number): void {
    const { verb = "", resource = "", subresource = "" } = route ?? {};
    const isKnown = targets.has(`${resource}/${subresource}`) || (resource === "services" && subresource === "proxy");
    const label = COUNTED_VERBS.has(verb) ? verb.toUpperCase() : "OTHER";
    metrics.record(
      label,
      isKnown ? resource : "",
      isKnown ? subresource : "",
      code,
      (performance.now() - started) / 1000,
    );
  }

  return async (request) => {
    const started = performance.now();
    const warnings = new Set<string>();
    let route: Route | undefined, response: Response;
    try {
      const url = new URL(request.url);
      route = routeOf(request.method, url);
      const checkCreate = PUBLIC_PATHS.has(route.path) ? undefined : await admit(request, route);
      response = await dispatch({ request, url, route, warnings, checkCreate, signal, toStatusError });
    } catch (error) {
      const { status, code } = toStatusError(error);
      response = json(status, code);
    }
    count(route, response.status, started);
    return addWarnings(response, warnings);
  };
}
