/** Takes each request from its route through authentication and authorisation to the code that answers it. */
import { internalError, messageOf } from "../api/failures.ts";
import { StatusError } from "../api/status.ts";
import type { ServedKind, ServedRegistry } from "../registry/catalog.ts";
import { ALL_VERBS, type Verb } from "../registry/definition.ts";
import { ANONYMOUS, checkAccess, identify } from "./access.ts";
import { PUBLIC_PATHS, serveDocument, serveUnstoredNamespace } from "./documents.ts";
import { type Exchange, noSuchPath } from "./exchange.ts";
import type { HandlerOptions } from "./handler_options.ts";
import { Metrics } from "./metrics.ts";
import { addWarnings, json } from "./reply.ts";
import { type Route, routeOf } from "./route.ts";
import { serveResource } from "./verbs.ts";

/** Only what is served becomes a label, so that clients cannot add series. */
function labelsOf(route: Route | undefined, served: ServedKind | undefined): [string, string, string] {
  const { verb = "", subresource = "" } = route ?? {};
  const verbLabel = ALL_VERBS.includes(verb as Verb) ? verb.toUpperCase() : "OTHER";
  const isProxy = subresource === "proxy" && served?.definition.hasProxy;
  const isKnown = served && (!subresource || isProxy || served.subresources.has(subresource));
  return isKnown ? [verbLabel, served.definition.plural, subresource] : [verbLabel, "", ""];
}

/** `basePath` has no slash at its end. */
export function createDispatcher(
  registry: ServedRegistry,
  basePath: string,
  options: HandlerOptions,
): (request: Request) => Promise<Response> {
  const { authenticate, authorize, admit, proxy, signal, logger } = options;
  const metrics = new Metrics();

  function toStatusError(error: unknown): StatusError {
    if (error instanceof StatusError) {
      return error;
    }
    logger?.warn("Cannot answer a request", { error: error instanceof Error ? error.stack : messageOf(error) });
    return internalError("see the server's log", error);
  }

  function forward({ request, route }: Exchange): Promise<Response> {
    const { path, rest, namespace, name } = route;
    if (!namespace || !name) {
      throw noSuchPath(path);
    }
    if (!proxy) {
      throw new StatusError("ServiceUnavailable", "this server has no pod source, so it cannot proxy to Services");
    }
    return proxy.forward(name, request, { namespace, pathPrefix: basePath + path.slice(0, path.length - rest.length) });
  }

  function dispatch(exchange: Exchange, served: ServedKind | undefined): Response | Promise<Response> {
    const { path, apiGroup, resource, subresource, name } = exchange.route;
    if (!resource) {
      return serveDocument(exchange, registry, metrics);
    }
    if (served?.definition.hasProxy && subresource === "proxy") {
      return forward(exchange);
    }
    if (served) {
      return serveResource(exchange, served);
    }
    if (!apiGroup && resource === "namespaces" && name && !subresource) {
      return serveUnstoredNamespace(exchange);
    }
    throw noSuchPath(path);
  }

  return async (request) => {
    const started = performance.now();
    const warnings = new Set<string>();
    let route: Route | undefined;
    let served: ServedKind | undefined;
    let response: Response;
    try {
      const url = new URL(request.url);
      if (!url.pathname.startsWith(`${basePath}/`)) {
        throw noSuchPath(url.pathname);
      }
      route = routeOf(request.method, url.pathname.slice(basePath.length), url);
      const { apiGroup = "", apiVersion = "", resource, path } = route;
      // The store is not read for a stranger, but a refused request about a fixed kind still counts under its name.
      if (resource) {
        served = registry.catalog.findFixed(apiGroup, apiVersion, resource);
      }
      const isPublic = PUBLIC_PATHS.has(path);
      const user = isPublic ? ANONYMOUS : await identify(request, authenticate);
      // Everybody who is let in may ask what they may do.
      if (authorize && !isPublic && !served?.definition.review) {
        await checkAccess(user, route, authorize);
      }
      if (resource) {
        served ??= await registry.catalog.find(apiGroup, apiVersion, resource);
      }
      const exchange = { request, url, route, user, warnings, authorize, admit, signal, toStatusError };
      response = await dispatch(exchange, served);
    } catch (error) {
      const { status, code } = toStatusError(error);
      response = json(status, code);
    }
    metrics.record(...labelsOf(route, served), response.status, (performance.now() - started) / 1000);
    return addWarnings(response, warnings);
  };
}
