import { hasReason, KubeletError } from "../errors.ts";
import { concat } from "./bytes.ts";
import type { WebSocketClosure, WebSocketConnection } from "./types.ts";
import type { Wire } from "./wire.ts";
import { encodeFrame, Opcode, protocolError, readFrame } from "./websocket_frames.ts";
import { pingWhenSilent } from "./websocket_pings.ts";

/** How long a close frame may wait behind data that the peer is not reading. */
const CLOSE_GRACE_MS = 1000;

export interface SocketOptions {
  side: "client" | "server";
  protocol: string;
  headers: Headers;
  maxMessageBytes?: number | undefined;
  /** Default: no pings. */
  pingIntervalMs?: number | undefined;
  signal?: AbortSignal | undefined;
}

function closePayload(code: number, reason: string): Uint8Array {
  const sendable = (code >= 1000 && code <= 1014 && (code < 1004 || code > 1006)) || (code >= 3000 && code <= 4999);
  if (!sendable) return new Uint8Array();
  const payload = new Uint8Array(125);
  new DataView(payload.buffer).setUint16(0, code);
  return payload.subarray(0, 2 + new TextEncoder().encodeInto(reason, payload.subarray(2)).written);
}

function decodeStrictly(bytes: Uint8Array): string {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    throw protocolError("text that is not UTF-8");
  }
}

/** Messages over a wire whose handshake is done. */
export class FramedSocket implements WebSocketConnection {
  readonly #wire: Wire;
  readonly #options: SocketOptions;
  readonly #abort = () => this.#end({ code: 1006, reason: "" });
  #settle!: (closure: WebSocketClosure) => void;
  #closing = false;
  readonly #stopPings: () => void;
  readonly protocol: string;
  readonly headers: Headers;
  readonly closed: Promise<WebSocketClosure>;

  constructor(wire: Wire, options: SocketOptions) {
    this.#wire = wire;
    this.#options = options;
    this.protocol = options.protocol;
    this.headers = options.headers;
    this.closed = new Promise((resolve) => this.#settle = resolve);
    const ping = () => this.#sendControl(Opcode.ping, new Uint8Array());
    this.#stopPings = pingWhenSilent(wire, options.pingIntervalMs ?? Infinity, ping);
    if (options.signal?.aborted) this.#abort();
    else options.signal?.addEventListener("abort", this.#abort);
  }

  async send(message: string | Uint8Array): Promise<void> {
    this.#options.signal?.throwIfAborted();
    if (this.#closing) throw new KubeletError("Closed", "the WebSocket is closed");
    if (typeof message === "string") await this.#write(Opcode.text, new TextEncoder().encode(message));
    else await this.#write(Opcode.binary, message);
  }

  async close(code = 1000, reason = ""): Promise<void> {
    if (!this.#closing) {
      this.#closing = true;
      const end = () => this.#end({ code, reason });
      const timer = setTimeout(end, CLOSE_GRACE_MS);
      await this.#write(Opcode.close, closePayload(code, reason)).catch(() => {});
      clearTimeout(timer);
      end();
    }
    await this.closed;
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<string | Uint8Array, void> {
    try {
      for (let message; !this.#closing && (message = await this.#receive()) !== undefined;) yield message;
    } catch (error) {
      if (hasReason(error, "InvalidResponse", "TooLarge")) await this.close(error.reason === "TooLarge" ? 1009 : 1002);
      else if (!this.#closing) this.#abort();
      if (hasReason(error, "InvalidResponse", "TooLarge")) throw error;
    } finally {
      await this.close();
    }
    this.#options.signal?.throwIfAborted();
  }

  async #receive(): Promise<string | Uint8Array | undefined> {
    const { side, maxMessageBytes = 16 * 1024 * 1024 } = this.#options;
    const parts: Uint8Array[] = [];
    let kind: number | undefined, size = 0;
    while (true) {
      const { final, opcode, payload } = await readFrame(this.#wire, side === "server", size, maxMessageBytes);
      if (opcode === Opcode.close) {
        if (payload.length === 1) throw protocolError("half a close code");
        const code = payload.length ? payload[0]! << 8 | payload[1]! : 1005;
        return void await this.close(code, decodeStrictly(payload.subarray(2)));
      }
      if (opcode === Opcode.ping) this.#sendControl(Opcode.pong, payload);
      if (opcode > Opcode.close) continue;
      if ((opcode === Opcode.continuation) === (kind === undefined)) throw protocolError("fragments out of order");
      kind ??= opcode;
      size += payload.length;
      if (payload.length > 0) parts.push(payload);
      if (!final) continue;
      const whole = parts.length === 1 ? parts[0]! : concat(parts);
      return kind === Opcode.text ? decodeStrictly(whole) : whole;
    }
  }

  /** Not awaited, since the peer may read nothing until it has been read; and skipped if writes are piling up. */
  #sendControl(opcode: number, payload: Uint8Array): void {
    if (this.#wire.link.socket.writableLength < 1024 * 1024) this.#write(opcode, payload).catch(() => {});
  }

  #write(opcode: number, payload: Uint8Array): Promise<void> {
    return this.#wire.write(encodeFrame(opcode, payload, this.#options.side === "client"));
  }

  #end(closure: WebSocketClosure): void {
    this.#closing = true;
    this.#options.signal?.removeEventListener("abort", this.#abort);
    this.#stopPings();
    this.#wire.destroy();
    this.#settle(closure);
  }
}
