/** The paths that name no resource: health, metrics, discovery and OpenAPI. */
import type { ServedRegistry } from "../registry/catalog.ts";
import { discoveryDocument, VERSION } from "./discovery.ts";
import { type Exchange, methodNotAllowed, noSuchPath } from "./exchange.ts";
import type { Metrics } from "./metrics.ts";
import { emptyOpenApiV2, openApiDocument } from "./openapi.ts";
import { json, text } from "./reply.ts";

/** These ask for no credentials. */
export const PUBLIC_PATHS: ReadonlySet<string> = new Set(["/healthz", "/livez", "/readyz", "/version"]);

export async function serveDocument(exchange: Exchange, registry: ServedRegistry, metrics: Metrics): Promise<Response> {
  if (!["get", "head"].includes(exchange.route.verb)) {
    throw methodNotAllowed(exchange);
  }
  const path = exchange.route.path.replace(/\/$/, "");
  switch (path) {
    case "/livez":
      return text("ok");
    case "/healthz":
    case "/readyz":
      return registry.ready().then(() => text("ok"), () => text("the store is not ready", 503));
    case "/version":
      return json(VERSION);
    case "/metrics":
      return text(metrics.render(await registry.usage()), 200, "text/plain; version=0.0.4; charset=utf-8");
    case "/openapi/v2":
      return new Response(emptyOpenApiV2(), { headers: { "content-type": "application/octet-stream" } });
  }
  const definitions = (await registry.catalog.list()).map(({ definition }) => definition);
  const document = path.startsWith("/api") ? discoveryDocument(path, definitions) : openApiDocument(path, definitions);
  if (!document) {
    throw noSuchPath(exchange.route.path);
  }
  return json(document);
}

/**
 * Where Namespaces are not stored, every one exists. kubectl asks for it after a 404, and would otherwise blame the
 * namespace for a missing object.
 */
export function serveUnstoredNamespace(exchange: Exchange): Response {
  const { verb, name } = exchange.route;
  if (verb !== "get") {
    throw methodNotAllowed(exchange);
  }
  return json({ kind: "Namespace", apiVersion: "v1", metadata: { name }, spec: {}, status: { phase: "Active" } });
}
