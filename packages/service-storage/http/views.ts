/** Read-only resources that nothing stores, served because kubectl asks for them. */
import { toSlices } from "../endpoints/slices.ts";
import type { ServiceRegistry } from "../registry/service_registry.ts";
import { parseLabelSelector } from "../selectors/labels.ts";
import { SLICE_GROUP } from "./discovery.ts";
import { json } from "./reply.ts";
import { type Exchange, methodNotAllowed } from "./verbs.ts";

/** Every namespace exists. kubectl asks after a 404, and would otherwise blame the namespace. */
export function serveNamespace(exchange: Exchange): Response {
  const { verb, name } = exchange.route;
  if (verb !== "get") throw methodNotAllowed(exchange);
  return json({ kind: "Namespace", apiVersion: "v1", metadata: { name }, spec: {}, status: { phase: "Active" } });
}

/** `kubectl describe service` finds backends only through EndpointSlices. These mirror the stored Endpoints. */
export async function serveSlices(exchange: Exchange, registry: ServiceRegistry): Promise<Response> {
  const { url, route: { verb, namespace } } = exchange;
  if (verb !== "list") throw methodNotAllowed(exchange);
  const selector = url.searchParams.get("labelSelector") ?? "";
  const matches = parseLabelSelector(selector);
  const service = /^kubernetes\.io\/service-name=([\w.-]+)$/.exec(selector)?.[1];
  const { metadata, items } = await registry.endpoints.list({
    namespace,
    fieldSelector: service && `metadata.name=${service}`,
  });
  const slices = items.flatMap(toSlices).filter((slice) => matches(slice.metadata.labels));
  return json({ kind: "EndpointSliceList", apiVersion: `${SLICE_GROUP}/v1`, metadata, items: slices });
}
