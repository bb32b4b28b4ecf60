import type { Credentials } from "../credentials/types.ts";
import type { FetchOptions } from "./types.ts";

/** Where a connection goes, and whom it must reach. */
export interface Origin {
  secure: boolean;
  hostname: string;
  port: number;
  serverName: string | undefined;
}

/** A checked request. */
export interface Outgoing {
  url: URL;
  method: string;
  headers: Headers;
  body: ReadableStream<Uint8Array> | Uint8Array | undefined;
  serverName: string | undefined;
  /** The fields that say who is calling. They are kept apart because `Headers` joins the values of a repeated name. */
  identityFields: [string, string][];
  /** What the transport's provider gave for this request. */
  credentials?: Credentials | undefined;
}

const CONNECTION_HEADERS = ["connection", "keep-alive", "proxy-connection", "te", "transfer-encoding", "upgrade"];

/** `host:port`, with brackets around an IPv6 address. */
export function joinHostPort(hostname: string, port: number): string {
  return hostname.includes(":") ? `[${hostname}]:${port}` : `${hostname}:${port}`;
}

export function originOf(url: URL, serverName?: string): Origin {
  const secure = url.protocol === "https:";
  const hostname = url.hostname.replace(/^\[|\]$/g, "");
  return { secure, hostname, port: Number(url.port || (secure ? 443 : 80)), serverName };
}

/** Parses an `http(s)` URL. Errors do not quote it, since it may hold a password. */
export function httpUrl(input: string | URL, name = "the URL"): URL {
  let url: URL | undefined;
  try {
    url = new URL(input);
  } catch { /* Reported below. */ }
  if (url?.protocol !== "https:" && url?.protocol !== "http:") {
    throw new TypeError(`Cannot use ${name}: it must be a valid URL that starts with https:// or http://`);
  }
  if (url.username || url.password) {
    throw new TypeError(`Cannot use ${name}: it must hold no user name or password`);
  }
  return url;
}

export function outgoing(input: string | URL | Request, options: FetchOptions): Outgoing {
  const request = input instanceof Request ? input : undefined;
  const method = options.method ?? request?.method ?? "GET";
  if (!/^[\w!#$%&'*+.^`|~-]+$/.test(method) || method.toUpperCase() === "CONNECT") {
    throw new TypeError(`Cannot send a request with the method ${JSON.stringify(method)}`);
  }
  const given = (options.body === undefined ? request?.body : options.body) ?? undefined;
  const body = typeof given === "string" ? new TextEncoder().encode(given) : given;
  const headers = new Headers(options.headers ?? request?.headers);
  for (const name of CONNECTION_HEADERS) {
    headers.delete(name);
  }
  if (body instanceof Uint8Array) {
    headers.set("content-length", String(body.length));
  } else if (body) {
    const length = headers.get("content-length") ?? "0";
    if (!/^\d{1,15}$/.test(length)) {
      throw new TypeError(`Cannot send ${JSON.stringify(length)} as Content-Length`);
    }
  } else if (/^(POST|PUT|PATCH)$/.test(method)) {
    headers.set("content-length", "0");
  } else {
    headers.delete("content-length");
  }
  const url = httpUrl(request?.url ?? input as string | URL);
  return { url, method, headers, body, serverName: options.serverName, identityFields: [] };
}

/** Whether sending the request twice is harmless. */
export function isReplayable({ method, body }: Outgoing): boolean {
  return !body && (method === "GET" || method === "HEAD" || method === "OPTIONS");
}

/** Feeds a streamed body to `write`. It fails if the stream does, or is not as long as its `Content-Length`. */
export async function upload(
  reader: ReadableStreamDefaultReader<Uint8Array>,
  headers: Headers,
  write: (chunk: Uint8Array) => Promise<boolean>,
): Promise<boolean> {
  const declared = headers.get("content-length");
  const mismatch = () => new TypeError(`Cannot send the body: it is not the ${declared} bytes of its Content-Length`);
  let size = 0;
  for (let part = await reader.read(); !part.done; part = await reader.read()) {
    size += part.value.length;
    if (declared !== null && size > Number(declared)) {
      throw mismatch();
    }
    if (part.value.length > 0 && !await write(part.value)) {
      return false;
    }
  }
  if (declared !== null && size < Number(declared)) {
    throw mismatch();
  }
  return true;
}
