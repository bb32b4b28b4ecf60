/** What a request asks for, read from its method and URL. */
import { badRequest, quote } from "../api/failures.ts";

/** A request in the terms of a Kubernetes authorisation rule. */
export interface RequestAttributes {
  /** `get`, `list`, `watch`, `create`, `update`, `patch`, `delete` or `deletecollection`; else the method in lower case. */
  verb: string;
  /** The URL's path. */
  path: string;
  /** Empty for the core group. */
  apiGroup?: string | undefined;
  /** Such as `services`. Absent for discovery, metrics and other paths that name no resource. */
  resource?: string | undefined;
  /** `status` or `proxy`. */
  subresource?: string | undefined;
  /** Absent across all namespaces. */
  namespace?: string | undefined;
  /** Absent for a collection. */
  name?: string | undefined;
}

export interface Route extends RequestAttributes {
  /** What follows the subresource, still encoded. */
  rest: string;
}

const RESOURCE_PATH =
  /^\/(?:api|apis\/([^/]+))\/v1(\/watch)?(?:\/namespaces\/([^/]+))?\/([^/]+)(?:\/([^/]+)(?:\/([^/]+)(\/.*)?)?)?\/?$/;
const NAMESPACE_PATH = /^\/api\/v1\/namespaces\/([^/]+)$/;
const VERBS = new Map([["GET", "get"], ["HEAD", "get"], ["POST", "create"], ["PUT", "update"]]);

function decodeSegment(text: string | undefined): string | undefined {
  if (!text?.includes("%")) return text;
  try {
    const decoded = decodeURIComponent(text);
    if (!/[/%]/.test(decoded)) return decoded;
  } catch { /* Refused below. */ }
  throw badRequest(`invalid name ${quote(text)}: it may not contain '/' or '%'`);
}

/** As in Go's API machinery, anything but `0` and `false` is true. */
export function flag(query: URLSearchParams, name: string): boolean | undefined {
  const value = query.get(name);
  return value === null ? undefined : !/^(0|false)$/i.test(value);
}

export function routeOf(method: string, url: URL): Route {
  const path = url.pathname;
  let verb = VERBS.get(method) ?? method.toLowerCase();
  const namespaceName = decodeSegment(NAMESPACE_PATH.exec(path)?.[1]);
  if (namespaceName) {
    return {
      verb,
      path,
      apiGroup: "",
      resource: "namespaces",
      namespace: namespaceName,
      name: namespaceName,
      rest: "",
    };
  }
  const match = RESOURCE_PATH.exec(path);
  if (!match || (match[2] && verb !== "get")) return { verb: method.toLowerCase(), path, rest: "" };
  const [, apiGroup = "", legacyWatch, namespace, resource, name, subresource, rest = ""] = match;
  if (verb === "get" && !subresource && legacyWatch) verb = "watch";
  else if (verb === "get" && !name) verb = url.search && flag(url.searchParams, "watch") ? "watch" : "list";
  else if (verb === "delete" && !name) verb = "deletecollection";
  return {
    verb,
    path,
    apiGroup,
    resource,
    subresource,
    namespace: decodeSegment(namespace),
    name: decodeSegment(name),
    rest,
  };
}
