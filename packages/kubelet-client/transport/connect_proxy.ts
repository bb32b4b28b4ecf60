import { printable } from "../errors.ts";
import { abortable } from "./deadline.ts";
import { openSocket } from "./dial.ts";
import { httpUrl, joinHostPort, originOf } from "./request.ts";
import type { Dialer } from "./types.ts";

const MAX_REPLY_BYTES = 16 * 1024;

/** Options of {@linkcode httpConnectDialer}. Give `url` or `socketPath`. */
export interface HttpConnectOptions {
  /** A proxy on TCP: `http://host:port`. */
  url?: string | URL | undefined;
  /** A proxy on a Unix socket, such as Konnectivity's. Deno needs read and write permission for it. */
  socketPath?: string | undefined;
  /** Headers for the proxy alone, such as `Proxy-Authorization`. Default: none. */
  headers?: Record<string, string> | undefined;
}

function proxyAddress({ url, socketPath }: HttpConnectOptions): { path: string } | { host: string; port: number } {
  if (socketPath !== undefined && url === undefined) return { path: socketPath };
  if (socketPath !== undefined || url === undefined) throw new TypeError("Give the proxy's url or its socketPath");
  const { secure, hostname, port } = originOf(httpUrl(url, "the proxy's url"));
  if (secure) throw new TypeError("Cannot use the proxy's url: it must start with http://");
  return { host: hostname, port };
}

/**
 * Makes a dialer that tunnels through an HTTP CONNECT proxy. TLS runs from end to end inside the tunnel.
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
  const address = proxyAddress(options);
  const fields = [...new Headers(options.headers)].map(([name, value]) => `${name}: ${value}\r\n`).join("");
  return async ({ hostname, port, signal }) => {
    const target = joinHostPort(hostname, port);
    if (/[^\x21-\x7e]/.test(target)) throw new TypeError(`Cannot tunnel to ${JSON.stringify(target)}`);
    const socket = await openSocket(address, signal);
    const tunnel = new Promise<void>((resolve, reject) => {
      let reply = "";
      const read = (chunk: { toString(encoding: "latin1"): string }) => {
        reply += chunk.toString("latin1");
        const end = reply.indexOf("\r\n\r\n");
        if (end < 0 && reply.length <= MAX_REPLY_BYTES) return;
        socket.off("data", read).pause();
        // In HTTP and in TLS the client speaks first, so nothing may follow the proxy's reply.
        if (/^HTTP\/1\.[01] 2\d\d\b/.test(reply) && end + 4 === reply.length) resolve();
        else reject(new Error(`the proxy answered "${printable(reply.split("\r")[0]!, 100)}"`));
      };
      socket.on("data", read).on("error", reject).resume();
      socket.once("close", () => reject(new Error("the proxy closed the connection")));
      socket.write(`CONNECT ${target} HTTP/1.1\r\nhost: ${target}\r\n${fields}\r\n`, "latin1");
    });
    try {
      await abortable(tunnel, signal);
      return socket;
    } catch (error) {
      socket.destroy();
      throw error;
    }
  };
}
