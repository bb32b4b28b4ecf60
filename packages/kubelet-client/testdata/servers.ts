/** Loopback servers and small helpers for this package's tests. */
import { assertEquals, assertRejects } from "#assert";
import { KubeletError, type KubeletErrorReason } from "../mod.ts";
import { acceptKey } from "../transport/websocket_frames.ts";

export const pkiPath = (name: string): string => new URL(`pki/${name}`, import.meta.url).pathname;
export const pki = (name: string): string => Deno.readTextFileSync(pkiPath(name));
export const keyPair = (name: string) => ({ cert: pki(`${name}.crt`), key: pki(`${name}.key`) });
export const encode = (text: string) => new TextEncoder().encode(text);
export const decode = (bytes: Uint8Array | undefined) => new TextDecoder().decode(bytes);
export const textOf = (stream: ReadableStream<Uint8Array>) => new Response(stream).text();
export const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));
export const WEB = { namespace: "default", pod: "web", container: "main" };

export async function failsWith(reason: KubeletErrorReason, call: () => PromiseLike<unknown>, includes?: string) {
  const error = await assertRejects(call, KubeletError, includes);
  assertEquals(error.reason, reason, error.message);
  return error;
}

export async function until(condition: () => boolean): Promise<void> {
  for (const end = Date.now() + 20_000; !condition(); await pause(5)) {
    if (Date.now() > end) {
      throw new Error(`Timed out waiting for ${condition}`);
    }
  }
}

/** A loopback port that refuses connections. Listeners that ask for any free port are never given one this low. */
export const CLOSED_PORT = 9;

/** Serves a handler, over TLS if a certificate is named. */
export function serve(handler: (request: Request) => Response | Promise<Response>, certificate?: string) {
  const stop = new AbortController();
  const options = { hostname: "127.0.0.1", port: 0, onListen() {}, signal: stop.signal };
  const server = Deno.serve({ ...options, ...certificate && keyPair(certificate) }, handler);
  const { port } = server.addr;
  return {
    port,
    url: `${certificate ? "https" : "http"}://127.0.0.1:${port}`,
    [Symbol.asyncDispose]: () => Promise.resolve(stop.abort()),
  };
}

export interface Peer {
  conn: Deno.Conn;
  /** The next request's head, or nothing once the client has gone. */
  head(): Promise<string | undefined>;
  write(data: string | Uint8Array): Promise<void>;
}

interface ListenOptions {
  certificate?: string;
  alpnProtocols?: string[];
  /** A Unix socket, in place of a loopback port. */
  path?: string;
}

function listen({ certificate, alpnProtocols = [], path }: ListenOptions): Deno.Listener {
  if (path) {
    return Deno.listen({ transport: "unix", path });
  }
  const address = { hostname: "127.0.0.1", port: 0 };
  return certificate ? Deno.listenTls({ ...address, ...keyPair(certificate), alpnProtocols }) : Deno.listen(address);
}

/** A server whose bytes are scripted. It records what it reads and how many connections are open. */
export function rawServer(script: (peer: Peer, index: number) => unknown, where: ListenOptions = {}) {
  const listener = listen(where);
  const { port } = listener.addr as Deno.NetAddr;
  const open = new Set<Deno.Conn>();
  const drop = (conn: Deno.Conn) => {
    try {
      if (open.delete(conn)) {
        conn.close();
      }
    } catch { /* A stream has closed it. */ }
  };
  const server = {
    port,
    url: `${where.certificate ? "https" : "http"}://127.0.0.1:${port}`,
    heads: [] as string[],
    connections: 0,
    open,
    [Symbol.dispose]() {
      listener.close();
      open.forEach(drop);
    },
  };
  const peerOf = (conn: Deno.Conn): Peer => ({
    conn,
    async head() {
      let text = "";
      for (const byte = new Uint8Array(1); !text.endsWith("\r\n\r\n"); text += String.fromCharCode(byte[0]!)) {
        if (await conn.read(byte) === null) {
          return undefined;
        }
      }
      server.heads.push(text);
      return text;
    },
    async write(data) {
      for (let rest = typeof data === "string" ? encode(data) : data; rest.length;) {
        rest = rest.subarray(await conn.write(rest));
      }
    },
  });
  (async () => {
    for await (const conn of listener) {
      open.add(conn);
      Promise.resolve(script(peerOf(conn), server.connections++)).catch(() => {}).finally(() => drop(conn));
    }
  })().catch(() => {});
  return server;
}

export function reply(body: string, status = 200, fields = ""): string {
  return `HTTP/1.1 ${status} X\r\n${fields}content-length: ${encode(body).length}\r\n\r\n${body}`;
}

/** A script that answers every request alike. */
export function answering(text: string): (peer: Peer) => Promise<void> {
  return async (peer) => {
    while (await peer.head()) {
      await peer.write(text);
    }
  };
}

/** Reads a WebSocket handshake, and accepts it. */
export async function upgrade(peer: Peer, protocol?: string): Promise<void> {
  const [, key = ""] = /sec-websocket-key: (\S+)/.exec(await peer.head() ?? "") ?? [];
  const chosen = protocol ? `sec-websocket-protocol: ${protocol}\r\n` : "";
  await peer.write(`HTTP/1.1 101 OK\r\nsec-websocket-accept: ${await acceptKey(key)}\r\n${chosen}\r\n`);
}

/** A script that plays an HTTP CONNECT proxy to loopback ports. */
export async function tunnelling(peer: Peer): Promise<void> {
  const port = Number(/^CONNECT \S+:(\d+) /.exec(await peer.head() ?? "")?.[1]);
  const target = await Deno.connect({ hostname: "127.0.0.1", port });
  await peer.write("HTTP/1.1 200 OK\r\n\r\n");
  await Promise.allSettled([peer.conn.readable.pipeTo(target.writable), target.readable.pipeTo(peer.conn.writable)]);
}
