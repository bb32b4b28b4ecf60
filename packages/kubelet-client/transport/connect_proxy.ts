/**
 * HTTP CONNECT. It is written here because the proxy agents on npm hand their socket to `node:http`, and reach no proxy
 * on a Unix socket, where Konnectivity listens.
 */
import type { Duplex } from "node:stream";
import type { TlsOptions } from "../credentials/types.ts";
import { printable } from "../errors.ts";
import { abortable } from "./deadline.ts";
import { openSocket } from "./dial.ts";
import { httpUrl, joinHostPort, originOf } from "./request.ts";
import { TlsPolicy } from "./tls.ts";
import type { Dialer } from "./types.ts";
import { hold, type Link, Wire } from "./wire.ts";

const MAX_REPLY_BYTES = 16 * 1024;

/** Options of {@linkcode httpConnectDialer}. Give `url` or `socketPath`. */
export interface HttpConnectOptions {
  /** A proxy on TCP: `http://host:port` or `https://host:port`. */
  url?: string | URL | undefined;
  /** A proxy on a Unix socket, such as Konnectivity's. Deno needs read and write permission for it. */
  socketPath?: string | undefined;
  /** Headers for the proxy alone, such as `Proxy-Authorization`. Default: none. */
  headers?: Record<string, string> | undefined;
  /** How an `https://` proxy is verified. Default: by the runtime's public roots. */
  tls?: TlsOptions | undefined;
}

/** A TLS connection as a stream that can hold the peer back, which Deno's TLS socket alone cannot. */
async function pausable(link: Link): Promise<Duplex> {
  const { Duplex } = await import("node:stream");
  const wire = new Wire(link);
  const stream: Duplex = new Duplex({
    read() {
      wire.read().then((chunk) => stream.push(chunk ?? null), (error) => stream.destroy(error));
    },
    write(chunk, _encoding, done) {
      wire.write(chunk).then(() => done(), done);
    },
    destroy(error, done) {
      wire.destroy();
      done(error);
    },
  });
  return Object.assign(stream, { ref: () => hold(link, true), unref: () => hold(link, false) });
}

function proxyOpener({ url, socketPath, tls }: HttpConnectOptions): (signal: AbortSignal) => Promise<Duplex> {
  if (socketPath !== undefined && url === undefined) {
    return (signal) => openSocket({ path: socketPath }, signal);
  }
  if (socketPath !== undefined || url === undefined) {
    throw new TypeError("Cannot use the proxy: give its url or its socketPath");
  }
  const origin = originOf(httpUrl(url, "the proxy's url"));
  const address = { host: origin.hostname, port: origin.port };
  if (!origin.secure) {
    return (signal) => openSocket(address, signal);
  }
  const policy = new TlsPolicy(tls);
  return async (signal) => {
    const secure = await policy.prepare(origin, true);
    const socket = await openSocket(address, signal);
    return await pausable(await secure(socket, signal));
  };
}

/** Resolves when the proxy has agreed to the tunnel, and leaves the socket paused. */
function tunnelOpened(socket: Duplex): Promise<void> {
  return new Promise((resolve, reject) => {
    let reply = "";
    const read = (chunk: { toString(encoding: "latin1"): string }) => {
      reply += chunk.toString("latin1");
      const end = reply.indexOf("\r\n\r\n");
      if (end < 0 && reply.length <= MAX_REPLY_BYTES) {
        return;
      }
      socket.off("data", read).pause();
      // In HTTP and in TLS the client speaks first, so nothing may follow the proxy's reply.
      if (/^HTTP\/1\.[01] 2\d\d\b/.test(reply) && end + 4 === reply.length) {
        resolve();
      } else {
        const [statusLine = ""] = reply.split("\r");
        reject(new Error(`the proxy answered "${printable(statusLine, 100)}"`));
      }
    };
    const closed = () => reject(new Error("the proxy closed the connection"));
    socket.on("data", read).on("error", reject).once("end", closed).once("close", closed).resume();
  });
}

/**
 * Makes a dialer that tunnels through an HTTP CONNECT proxy. TLS runs from end to end inside the tunnel.
 *
 * @throws {TypeError} Unless exactly one of `url` and `socketPath` is given, and is valid.
 *
 * @example
 * ```ts
 * import { httpConnectDialer, KubeletClient } from "@kube-ts/kubelet-client";
 *
 * const tunnel = httpConnectDialer({ socketPath: "/run/konnectivity/server.sock" });
 * await using client = new KubeletClient({ egressLookup: () => tunnel });
 * ```
 */
export function httpConnectDialer(options: HttpConnectOptions): Dialer {
  const openProxy = proxyOpener(options);
  const fields = [...new Headers(options.headers)].map(([name, value]) => `${name}: ${value}\r\n`).join("");
  return async ({ hostname, port, signal }) => {
    const target = joinHostPort(hostname, port);
    if (/[^\x21-\x7e]/.test(target)) {
      throw new TypeError(`Cannot tunnel to ${JSON.stringify(target)}`);
    }
    const socket = await openProxy(signal);
    const opened = tunnelOpened(socket);
    socket.write(`CONNECT ${target} HTTP/1.1\r\nhost: ${target}\r\n${fields}\r\n`, "latin1");
    try {
      await abortable(opened, signal);
      return socket;
    } catch (error) {
      socket.destroy();
      throw error;
    }
  };
}
