import { readResponse } from "./http_response.ts";
import { type Connect, connect } from "./socket.ts";

/** The part of `fetch` that the client uses. */
export type Fetch = (url: string, init: RequestInit) => Promise<Response>;

const localAddresses = new WeakMap<Response, string>();

/** The address from which {@linkcode directFetch} reached the server. */
export function localAddressOf(response: Response): string | undefined {
  return localAddresses.get(response);
}

function requestText({ host, pathname, search }: URL, { method = "GET", headers, body }: RequestInit): string {
  const lines = [`${method} ${pathname}${search} HTTP/1.1`, `host: ${host}`, "connection: close"];
  new Headers(headers).forEach((value, name) => lines.push(`${name}: ${value}`));
  if (body) {
    lines.push(`content-length: ${new TextEncoder().encode(String(body)).length}`);
  }
  return `${lines.join("\r\n")}\r\n\r\n${body ?? ""}`;
}

/**
 * One plain HTTP request, with a text body at most, on a connection of its own.
 *
 * It uses a bare socket because no runtime's HTTP client will do. Deno's `fetch` obeys `HTTP_PROXY`, which would hand
 * tokens to the proxy, and no `fetch` tells the local address. Deno 2.9's `node:http` obeys `NODE_USE_ENV_PROXY` even
 * with a private agent, and Deno 2.5's crashes the process when a stalled reply is abandoned.
 */
export async function directFetch(address: string, init: RequestInit, open: Connect = connect): Promise<Response> {
  const signal = init.signal ?? undefined;
  signal?.throwIfAborted();
  const url = new URL(address);
  const socket = await open(url.hostname.replace(/^\[|\]$/g, ""), Number(url.port || 80), signal);
  signal?.addEventListener("abort", socket.close, { once: true });
  try {
    signal?.throwIfAborted();
    await socket.write(new TextEncoder().encode(requestText(url, init)));
    const response = await readResponse(socket.incoming, socket.close);
    if (socket.localAddress) {
      localAddresses.set(response, socket.localAddress);
    }
    return response;
  } catch (error) {
    socket.close();
    throw error;
  }
}
