import type { IncomingMessage, ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";

export type Handler = (request: Request) => Promise<Response>;

export interface Listener {
  url: string;
  close(): Promise<void>;
}

async function relay(handler: Handler, incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
  const { Readable } = await import("node:stream");
  const { pipeline } = await import("node:stream/promises");
  const gone = new AbortController();
  outgoing.on("close", () => gone.abort());
  let body = "";
  for await (const chunk of incoming.setEncoding("utf8")) {
    body += chunk;
  }
  const response = await handler(
    new Request(`http://${incoming.headers.host}${incoming.url}`, {
      method: incoming.method ?? "GET",
      headers: Object.entries(incoming.headers).map(([name, value]): [string, string] => [name, String(value)]),
      body: body || null,
      signal: gone.signal,
    }),
  );
  outgoing.writeHead(response.status, Object.fromEntries(response.headers));
  await pipeline(Readable.from(response.body ?? []), outgoing);
}

/** Serves `handler` on loopback: by `Deno.serve` where there is one, otherwise by `node:http`. */
export async function serve(handler: Handler, port: number): Promise<Listener> {
  const hostname = "127.0.0.1";
  if (typeof Deno !== "undefined") {
    // Not shutdown(), which waits for clients, and on Deno 2.5 may wait for ever for one that has gone.
    const stop = new AbortController();
    const server = Deno.serve({ hostname, port, signal: stop.signal, onListen() {} }, handler);
    const close = () => {
      stop.abort();
      return server.finished;
    };
    return { url: `http://${hostname}:${server.addr.port}`, close };
  }
  const { createServer } = await import("node:http");
  const server = createServer((incoming, outgoing) =>
    relay(handler, incoming, outgoing).catch(() => outgoing.destroy())
  );
  await new Promise<void>((resolve, reject) => server.once("error", reject).listen(port, hostname, resolve));
  return {
    url: `http://${hostname}:${(server.address() as AddressInfo).port}`,
    close: () => new Promise((resolve) => server.close(() => resolve()).closeAllConnections()),
  };
}
