import { hasReason, KubeletError } from "../errors.ts";
import { joined } from "./bytes.ts";
import type { WebSocketClosure, WebSocketConnection } from "./types.ts";
import type { Wire } from "./wire.ts";
import { encodeFrame, Opcode, protocolError, readFrame } from "./websocket_frames.ts";
import { pingWhenSilent } from "./websocket_pings.ts";

/** How long a close frame may wait behind data that the peer is not reading. */
const CLOSE_GRACE_MS = 1000;

/** `none` and `abnormal` are never sent. They stand for a close frame with no code, and for no close frame at all. */
export const CloseCode = { normal: 1000, protocolError: 1002, none: 1005, abnormal: 1006, tooLarge: 1009 } as const;

export interface SocketOptions {
  side: "client" | "server";
  protocol: string;
  headers: Headers;
  maxMessageBytes?: number | undefined;
  /** Default: no pings. */
  pingIntervalMs?: number | undefined;
  signal?: AbortSignal | undefined;
}

function isSendable(code: number): boolean {
  const isReserved = code >= 1004 && code <= CloseCode.abnormal;
  return (code >= 1000 && code <= 1014 && !isReserved) || (code >= 3000 && code <= 4999);
}

/** The reason is cut to what a control frame can hold. */
function closePayload(code: number, reason: string): Uint8Array {
  if (!isSendable(code)) {
    return new Uint8Array();
  }
  const payload = new Uint8Array(125);
  new DataView(payload.buffer).setUint16(0, code);
  const { written } = new TextEncoder().encodeInto(reason, payload.subarray(2));
  return payload.subarray(0, 2 + written);
}

function closureOf(payload: Uint8Array): WebSocketClosure {
  const [high, low] = payload;
  if (high === undefined) {
    return { code: CloseCode.none, reason: "" };
  }
  if (low === undefined) {
    throw protocolError("half a close code");
  }
  return { code: high * 256 + low, reason: decodeStrictly(payload.subarray(2)) };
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
  readonly #abort = () => this.#end({ code: CloseCode.abnormal, reason: "" });
  #settle: (closure: WebSocketClosure) => void = () => {};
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
    this.closed = new Promise((resolve) => {
      this.#settle = resolve;
    });
    const ping = () => this.#sendControl(Opcode.ping, new Uint8Array());
    this.#stopPings = pingWhenSilent(wire, options.pingIntervalMs ?? Infinity, ping);
    if (options.signal?.aborted) {
      this.#abort();
    } else {
      options.signal?.addEventListener("abort", this.#abort);
    }
  }

  async send(message: string | Uint8Array): Promise<void> {
    this.#options.signal?.throwIfAborted();
    if (this.#closing) {
      throw new KubeletError("Closed", "the WebSocket is closed");
    }
    if (typeof message === "string") {
      await this.#write(Opcode.text, new TextEncoder().encode(message));
    } else {
      await this.#write(Opcode.binary, message);
    }
  }

  async close(code: number = CloseCode.normal, reason = ""): Promise<void> {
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
      while (!this.#closing) {
        const message = await this.#receive();
        if (message !== undefined) {
          yield message;
        }
      }
    } catch (error) {
      if (hasReason(error, "InvalidResponse", "TooLarge")) {
        await this.close(error.reason === "TooLarge" ? CloseCode.tooLarge : CloseCode.protocolError);
        throw error;
      }
      // A lost connection ends the loop quietly, and `closed` tells of it.
      if (!this.#closing) {
        this.#abort();
      }
    } finally {
      await this.close();
    }
    this.#options.signal?.throwIfAborted();
  }

  /** The next message, or nothing once the peer has closed. */
  async #receive(): Promise<string | Uint8Array | undefined> {
    const { side, maxMessageBytes = 16 * 1024 * 1024 } = this.#options;
    const parts: Uint8Array[] = [];
    let kind: number | undefined;
    let size = 0;
    while (true) {
      const { final, opcode, payload } = await readFrame(this.#wire, side === "server", size, maxMessageBytes);
      if (opcode === Opcode.close) {
        const { code, reason } = closureOf(payload);
        await this.close(code, reason);
        return undefined;
      }
      if (opcode === Opcode.ping) {
        this.#sendControl(Opcode.pong, payload);
      }
      if (opcode > Opcode.close) {
        continue;
      }
      const continues = opcode === Opcode.continuation;
      const isStarted = kind !== undefined;
      if (continues !== isStarted) {
        throw protocolError("fragments out of order");
      }
      kind ??= opcode;
      size += payload.length;
      if (payload.length > 0) {
        parts.push(payload);
      }
      if (!final) {
        continue;
      }
      const whole = joined(parts);
      return kind === Opcode.text ? decodeStrictly(whole) : whole;
    }
  }

  /** Not awaited, since the peer may read nothing until it has been read; and skipped if writes are piling up. */
  #sendControl(opcode: number, payload: Uint8Array): void {
    if (this.#wire.link.socket.writableLength < 1024 * 1024) {
      this.#write(opcode, payload).catch(() => {});
    }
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
