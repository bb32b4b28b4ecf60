import type { AgentOptions, IncomingMessage } from "node:http";

/** The part of `fetch` that the client uses. */
export type Fetch = (url: string, init: RequestInit) => Promise<Response>;

const localAddresses = new WeakMap<Response, string>();

/** The address from which {@linkcode directFetch} reached the server. */
export function localAddressOf(response: Response): string | undefined {
  return localAddresses.get(response);
}

function toResponse(message: IncomingMessage): Response {
  const status = message.statusCode ?? 0;
  const headers = Object.entries(message.headers).map(([name, value]): [string, string] => [name, String(value)]);
  if ([204, 205, 304].includes(status)) {
    message.destroy();
    return new Response(null, { status, headers });
  }
  const chunks: AsyncIterator<Uint8Array> = message[Symbol.asyncIterator]();
  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
    cancel: () => void message.destroy(),
  });
  return new Response(body, { status, headers });
}

/**
 * One request on a connection of its own, never through a proxy. The global `fetch` will not do: Deno's obeys
 * `HTTP_PROXY`, which would hand tokens to the proxy, and neither it nor Node's tells the local address.
 */
export const directFetch: Fetch = async (url, { method, headers, body, signal }) => {
  const { Agent, request } = await (url.startsWith("https:") ? import("node:https") : import("node:http"));
  signal?.throwIfAborted();
  // Without the empty proxyEnv, Deno applies NODE_USE_ENV_PROXY to every agent.
  const agent = new Agent({ proxyEnv: {} } as AgentOptions);
  return new Promise((resolve, reject) => {
    const outgoing = request(url, { method, headers: Object.fromEntries(new Headers(headers)), agent });
    signal?.addEventListener("abort", () => {
      reject(signal.reason);
      outgoing.destroy();
    }, { once: true });
    outgoing.on("error", (error) => {
      Reflect.deleteProperty(error, "rawPacket"); // A parse error carries the reply's bytes, perhaps a token.
      reject(error);
    });
    outgoing.on("close", () => reject(new Error("the connection closed before a reply")));
    outgoing.on("response", (message) => {
      try {
        const response = toResponse(message);
        const localAddress = outgoing.socket?.localAddress;
        if (localAddress) localAddresses.set(response, localAddress);
        resolve(response);
      } catch (error) {
        reject(error);
        outgoing.destroy();
      }
    });
    outgoing.end(body ?? undefined);
  });
};
