import type { AddressInfo } from "node:net";

/** A server on loopback. */
export interface Listener {
  url: string;
  close(): Promise<void>;
}

/** Serves `handler`. It uses `node:http`, which can drop the connection when the handler rejects, on every runtime. */
export async function serve(handler: (request: Request) => Promise<Response>, port: number): Promise<Listener> {
  const [{ createServer }, { text }] = await Promise.all([import("node:http"), import("node:stream/consumers")]);
  const server = createServer(async (incoming, outgoing) => {
    try {
      const { method = "GET", url, headers } = incoming;
      const init = { method, headers: headers as Record<string, string>, body: await text(incoming) || null };
      const response = await handler(new Request(`http://${headers.host}${url}`, init));
      outgoing.writeHead(response.status, Object.fromEntries(response.headers)).end(await response.text());
    } catch {
      incoming.socket.destroy();
    }
  });
  await new Promise<void>((listening, failed) =>
    server.on("error", failed).listen({ port, host: "127.0.0.1" }, listening)
  );
  const close = () =>
    new Promise<void>((closed) => {
      server.close(() => closed());
      server.closeAllConnections();
    });
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, close };
}
