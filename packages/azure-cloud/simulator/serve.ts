import type { AddressInfo } from "node:net";

type Handler = (request: Request) => Promise<Response>;

/** A server on loopback. */
export interface Listener {
  url: string;
  close(): Promise<void>;
}

const HOST = "127.0.0.1";

/** Serves `handler`. When it rejects, the connection is dropped. */
export async function serve(handler: Handler, port: number): Promise<Listener> {
  // The `node:http` variant hangs on Deno 2.5.
  return typeof Deno === "undefined" ? await serveOnNode(handler, port) : serveOnDeno(handler, port);
}

function serveOnDeno(handler: Handler, port: number): Listener {
  // `Deno.serve` gives no socket to destroy, but it ends the connection after a body that falls short of its length.
  const onError = () => {
    const emptyStream = new Blob([]).stream().pipeThrough(new TransformStream());
    return new Response(emptyStream, { headers: { "content-length": "1" } });
  };
  const stop = new AbortController();
  const { addr, finished } = Deno.serve({ hostname: HOST, port, signal: stop.signal, onError, onListen() {} }, handler);
  const close = () => {
    stop.abort();
    return finished;
  };
  return { url: `http://${HOST}:${addr.port}`, close };
}

async function serveOnNode(handler: Handler, port: number): Promise<Listener> {
  const [{ createServer }, { text }] = await Promise.all([import("node:http"), import("node:stream/consumers")]);
  const server = createServer(async (incoming, outgoing) => {
    try {
      const { method = "GET", url, headers } = incoming;
      const body = await text(incoming);
      const init = { method, headers: headers as Record<string, string>, body: body || null };
      const response = await handler(new Request(`http://${headers.host}${url}`, init));
      outgoing.writeHead(response.status, Object.fromEntries(response.headers));
      outgoing.end(await response.text());
    } catch {
      incoming.socket.destroy();
    }
  });
  await new Promise<void>((resolve, reject) => {
    server.on("error", reject);
    server.listen({ port, host: HOST }, resolve);
  });
  const close = () =>
    new Promise<void>((closed) => {
      server.close(() => closed());
      server.closeAllConnections();
    });
  const address = server.address() as AddressInfo;
  return { url: `http://${HOST}:${address.port}`, close };
}
