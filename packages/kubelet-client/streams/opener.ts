import type { Query } from "../api/paths.ts";
import { KubeletError } from "../errors.ts";
import type { CallOptions } from "../transport/deadline.ts";
import type { WebSocketConnection } from "../transport/types.ts";

/** The path and query of a WebSocket. */
export interface SocketCall {
  path: string;
  query?: Query;
}

/** What the streams need of a `Caller`. */
export interface SocketOpener {
  /** `prefix` is empty unless the route passes through the API server. */
  readonly route: { prefix: string };
  readonly limits: { maxResponseBytes: number };
  socket(call: SocketCall, protocols: string[], options: CallOptions): Promise<WebSocketConnection>;
  /** Names the node and the path in an error. */
  locate(error: unknown, call: SocketCall): unknown;
}

/** Opens a WebSocket that must speak one of the channel protocols. */
export async function openChannels(
  caller: SocketOpener,
  call: SocketCall,
  protocols: string[],
  options: CallOptions,
): Promise<WebSocketConnection> {
  const socket = await caller.socket(call, protocols, options);
  if (socket.protocol) {
    return socket;
  }
  await socket.close();
  throw caller.locate(new KubeletError("InvalidResponse", `the server does not speak ${protocols.join(" or ")}`), call);
}
