/** What a route table should hold after a batch of changes. No I/O. */
import type { Route, RouteTable } from "../arm/network_resources.ts";
import { sameName } from "../arm/resource_id.ts";
import { mergeTags } from "../config/tags.ts";
import { AzureError } from "../errors.ts";

const SEPARATOR = "____";

/** One queued change. `tags` changes nothing itself: every pass adds the missing tags. */
export type RouteChange =
  | { kind: "add"; name: string; addressPrefix: string; nextHopIpAddress: string }
  | { kind: "remove"; name: string | undefined; node: string; addressPrefix: string }
  | { kind: "tags" };

/** What a plan depends on besides the table and the changes. */
export interface RouteSettings {
  dualStack: boolean;
  nodeNames: ReadonlySet<string>;
  tags: Record<string, string>;
}

/** The Go provider's name for a node's route. */
export function routeName(node: string, cidr: string, dualStack: boolean): string {
  return dualStack ? node + SEPARATOR + cidr.replace(/[.:/]/g, "") : node;
}

/** The node that a route is named after. */
export function nodeOfRoute(name: string): string {
  const [node = name] = name.split(SEPARATOR);
  return node;
}

/** The table to write, if it differs, and the changes that are left out because Azure would refuse the whole write. */
export function planRouteTable(
  table: RouteTable,
  changes: readonly RouteChange[],
  settings: RouteSettings,
): { table: RouteTable | undefined; refused: Map<RouteChange, AzureError> } {
  const existing = table.properties?.routes ?? [];
  const refused = new Map<RouteChange, AzureError>();
  let routes: Route[];
  let known: number;
  do {
    known = refused.size;
    const applied = apply(renamed(existing, settings), changes.filter((change) => !refused.has(change)));
    routes = [...applied.routes.values()];
    refuseClashes(routes, applied.authors, refused);
  } while (refused.size > known);
  const { tags, changed } = mergeTags(table.tags, settings.tags);
  const same = routes.length === existing.length && routes.every((route, index) => route === existing[index]);
  if (same && !changed) return { table: undefined, refused };
  return { table: { ...table, ...changed && { tags }, properties: { ...table.properties, routes } }, refused };
}

/** Routes by lower-cased name. A known node's route in the other mode's style is renamed, so that traffic goes on. */
function renamed(existing: readonly Route[], { dualStack, nodeNames }: RouteSettings): Map<string, Route> {
  const taken = new Set(existing.map(({ name = "" }) => name.toLowerCase()));
  const routes = new Map<string, Route>();
  for (const route of existing) {
    const { name = "", properties } = route;
    if (name.includes(SEPARATOR) === dualStack || !nodeNames.has(nodeOfRoute(name))) {
      routes.set(name.toLowerCase(), route);
      continue;
    }
    const newName = routeName(nodeOfRoute(name), properties?.addressPrefix ?? "", dualStack);
    if (newName.length > 80) routes.set(name.toLowerCase(), route);
    else if (!taken.has(newName.toLowerCase())) {
      routes.set(newName.toLowerCase(), { name: newName, properties: { ...properties } });
    }
    taken.add(newName.toLowerCase());
  }
  return routes;
}

function apply(routes: Map<string, Route>, changes: readonly RouteChange[]) {
  const authors = new Map<Route, RouteChange>();
  for (const change of changes) {
    if (change.kind === "remove") remove(routes, change);
    if (change.kind !== "add") continue;
    const { name, addressPrefix, nextHopIpAddress } = change;
    const wanted = { addressPrefix, nextHopType: "VirtualAppliance", nextHopIpAddress };
    const old = routes.get(name.toLowerCase());
    if (Object.entries(wanted).every(([field, value]) => sameName(String(old?.properties?.[field]), value))) continue;
    const route = { name, ...old, properties: { ...old?.properties, ...wanted } };
    routes.set(name.toLowerCase(), route);
    authors.set(route, change);
  }
  return { routes, authors };
}

/** A name alone does not make a route the one meant: the node's bare name may be that of a route to anywhere. */
function remove(routes: Map<string, Route>, { name, node, addressPrefix }: RouteChange & { kind: "remove" }): void {
  if (name) routes.delete(name.toLowerCase());
  for (const key of [true, false].map((dualStack) => routeName(node, addressPrefix, dualStack).toLowerCase())) {
    if (sameName(routes.get(key)?.properties?.addressPrefix, addressPrefix)) routes.delete(key);
  }
}

/** A table holds one route per prefix. The route that was there first stays. */
function refuseClashes(routes: Route[], authors: Map<Route, RouteChange>, refused: Map<RouteChange, AzureError>): void {
  const prefixOf = (route: Route) => route.properties?.addressPrefix?.toLowerCase();
  const holders = new Map(routes.filter((route) => !authors.has(route)).map((route) => [prefixOf(route), route]));
  for (const route of routes.filter((route) => authors.has(route))) {
    const holder = holders.get(prefixOf(route));
    if (!holder) holders.set(prefixOf(route), route);
    else {
      const message = `Cannot create route "${route.name}": route "${holder.name}" already has prefix ${
        prefixOf(route)
      }`;
      refused.set(authors.get(route)!, new AzureError("Conflict", message));
    }
  }
}
