import { messageOf } from "../errors.ts";
import { abortable } from "./deadline.ts";
import { openSocket } from "./dial.ts";
import type { Dialer } from "./types.ts";

export interface SocksProxy {
  host: string;
  port: number;
  /** Empty for a proxy that needs no login. */
  username: string;
  password: string;
}

/** Makes a dialer that tunnels through a SOCKS5 proxy, such as `ssh -D`. The proxy resolves the target's name. */
export function socksDialer({ host, port, username, password }: SocksProxy): Dialer {
  return async (target) => {
    const { SocksClient } = await import("socks");
    const socket = await openSocket({ host, port }, target.signal);
    try {
      const tunnel = SocksClient.createConnection({
        command: "connect",
        proxy: { type: 5, host, port, userId: username, password },
        destination: { host: target.hostname, port: target.port },
        existing_socket: socket,
      });
      socket.resume();
      await abortable(tunnel, target.signal);
      return socket;
    } catch (error) {
      socket.destroy();
      // The library's error holds the proxy's password, so only its message is passed on.
      throw new Error(`the SOCKS proxy failed: ${messageOf(error)}`);
    }
  };
}
