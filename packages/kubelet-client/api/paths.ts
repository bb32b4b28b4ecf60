import type { ContainerRef, PodRef } from "./objects.ts";

/**
 * Encodes a name as one path segment. Servers decode `%2F` before they route, and URL parsers resolve `%2E%2E`,
 * so encoding is not enough for slashes and dot segments: no real name is like that, and they are refused.
 */
export function segment(what: string, name: string): string {
  if (typeof name === "string" && name.length <= 255 && !/^\.{0,2}$|[/\\\p{Cc}\p{Cs}]/u.test(name)) {
    return encodeURIComponent(name);
  }
  const rule = 'it must have 1 to 255 characters, none a slash or a control character, and not be "." or ".."';
  throw new TypeError(`Cannot use ${JSON.stringify(name)?.slice(0, 300)} as the ${what}: ${rule}`);
}

/** A node's path on the API server, whose proxy would read a colon in the name as a choice of scheme or port. */
export function nodePath(name: string): string {
  const encoded = segment("node name", name);
  if (name.includes(":")) {
    throw new TypeError(`Cannot use ${JSON.stringify(name)} as the node name: it has a colon`);
  }
  return `/api/v1/nodes/${encoded}`;
}

export function podPath({ namespace, pod }: PodRef): string {
  return `${segment("namespace", namespace)}/${segment("pod name", pod)}`;
}

export function containerPath(ref: ContainerRef): string {
  return `${podPath(ref)}/${segment("container name", ref.container)}`;
}

export function podSubresourcePath(ref: PodRef, subresource: string): string {
  return `/api/v1/namespaces/${podPath(ref).replace("/", "/pods/")}/${subresource}`;
}

/** A path below the node's log folder, with one trailing slash if it had any. */
export function nodeLogPath(path: string): string {
  const parts = path.split("/").filter(Boolean).map((part) => segment("part of a log path", part));
  return `/logs/${parts.join("/")}${parts.length > 0 && path.endsWith("/") ? "/" : ""}`;
}

export type Query = Record<string, string | number | boolean | readonly string[] | undefined>;

/** A query string with its `?`, or nothing. `false` and `undefined` are left out. */
export function queryString(query: Query = {}): string {
  const pairs: string[] = [];
  for (const [name, values] of Object.entries(query)) {
    if (values === undefined || values === false) {
      continue;
    }
    for (const value of [values].flat()) {
      pairs.push(`${encodeURIComponent(name)}=${encodeURIComponent(value)}`);
    }
  }
  return pairs.length > 0 ? `?${pairs.join("&")}` : "";
}

function decodeSegment(part: string): string {
  try {
    return decodeURIComponent(part);
  } catch {
    throw new TypeError(`Cannot use ${JSON.stringify(part)} as part of a path: write a percent sign as %25`);
  }
}

/** Splits a user's path from its query. It is checked so that it cannot leave the API server's node proxy. */
export function rawTarget(target: string): { path: string; query: Query } {
  if (typeof target !== "string" || !target.startsWith("/")) {
    throw new TypeError("Cannot get the path: it must start with a slash, like /debug/pprof/heap");
  }
  const [path = "", ...afterMark] = target.split("?");
  const parts = path.split("/").map((part) => part && segment("part of a path", decodeSegment(part)));
  const parameters = new URLSearchParams(afterMark.join("?"));
  const query = Object.fromEntries([...parameters.keys()].map((name) => [name, parameters.getAll(name)]));
  return { path: parts.join("/"), query };
}

/** The API server's path of a namespace's objects, or with no namespace of all. */
export function collectionPath(apiPath: string, namespace: string | undefined, resource: string): string {
  const scope = namespace === undefined ? "" : `/namespaces/${segment("namespace", namespace)}`;
  return `${apiPath}${scope}/${resource}`;
}

/** Checks an optional whole number. */
export function wholeNumber<T extends number | undefined>(name: string, value: T, min: number, max = Infinity): T {
  if (value === undefined || (Number.isSafeInteger(value) && value >= min && value <= max)) {
    return value;
  }
  const range = max === Infinity ? `${min} or more` : `from ${min} to ${max}`;
  throw new RangeError(`Cannot use ${value} as ${name}: it must be a whole number, ${range}`);
}

/** Checks an optional time, and writes it as RFC 3339. */
export function timestamp(name: string, time: Date | string | undefined): string | undefined {
  if (time === undefined) {
    return undefined;
  }
  const wellFormed = typeof time !== "string" || /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/.test(time);
  if (wellFormed && !Number.isNaN(new Date(time).getTime())) {
    return typeof time === "string" ? time : time.toISOString();
  }
  throw new RangeError(`Cannot use "${printableTime(time)}" as ${name}: it must be a time like 2025-01-31T12:00:00Z`);
}

function printableTime(time: Date | string): string {
  return JSON.stringify(String(time)).slice(1, -1);
}
