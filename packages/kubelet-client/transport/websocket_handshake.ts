import { KubeletError } from "../errors.ts";
import { readUpTo } from "./bytes.ts";
import { responseOf, sendHead } from "./http1.ts";
import { readHead, type ReplyHead } from "./http1_reply.ts";
import type { Outgoing } from "./request.ts";
import type { WebSocketConnection, WebSocketOptions } from "./types.ts";
import type { Wire } from "./wire.ts";
import { acceptKey, protocolError } from "./websocket_frames.ts";
import { FramedSocket } from "./websocket.ts";

const MAX_REFUSAL_BYTES = 64 * 1024;

async function refusal(wire: Wire, head: ReplyHead, signal: AbortSignal): Promise<KubeletError> {
  const { body } = await responseOf(wire, head, "GET", signal, () => {});
  const { bytes, complete } = await readUpTo(body, MAX_REFUSAL_BYTES);
  if (!complete) {
    head.headers.delete("content-length");
  }
  const response = new Response(body && bytes as Uint8Array<ArrayBuffer>, head);
  const { status } = head;
  return new KubeletError("UpgradeRefused", `the WebSocket was refused with status ${status}`, { status, response });
}

/** Upgrades a fresh connection. It is destroyed if that fails, and when the signal aborts. */
export async function handshake(
  wire: Wire,
  request: Outgoing,
  { protocols = [], maxMessageBytes, pingIntervalMs }: WebSocketOptions & { pingIntervalMs: number },
  signal: AbortSignal,
): Promise<WebSocketConnection> {
  const abort = () => wire.destroy(signal.reason);
  signal.addEventListener("abort", abort);
  try {
    signal.throwIfAborted();
    const key = btoa(String.fromCharCode(...crypto.getRandomValues(new Uint8Array(16))));
    const fields = new Headers([...request.headers].filter(([name]) => !name.startsWith("sec-websocket-")));
    fields.set("sec-websocket-key", key);
    fields.set("sec-websocket-version", "13");
    if (protocols.length > 0) {
      fields.set("sec-websocket-protocol", protocols.join(", "));
    }
    sendHead(wire, { ...request, headers: fields }, "connection: Upgrade\r\nupgrade: websocket\r\n");
    const head = await readHead(wire);
    const { headers } = head;
    if (head.status !== 101) {
      throw await refusal(wire, head, signal);
    }
    const protocol = headers.get("sec-websocket-protocol") ?? "";
    if (headers.get("sec-websocket-accept") !== await acceptKey(key)) {
      throw protocolError("a wrong accept key");
    }
    if (protocol && !protocols.includes(protocol)) {
      throw protocolError("a subprotocol that was not offered");
    }
    if (headers.has("sec-websocket-extensions")) {
      throw protocolError("an extension that was not offered");
    }
    return new FramedSocket(wire, { side: "client", protocol, headers, maxMessageBytes, pingIntervalMs, signal });
  } catch (error) {
    wire.destroy();
    throw error;
  } finally {
    signal.removeEventListener("abort", abort);
  }
}
