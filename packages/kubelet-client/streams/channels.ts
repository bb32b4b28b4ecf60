/** Kubernetes' channel protocol: each WebSocket message starts with the number of the stream that it belongs to. */
import { KubeletError, printable } from "../errors.ts";
import type { WebSocketClosure, WebSocketConnection } from "../transport/types.ts";
import { CloseCode } from "../transport/websocket.ts";
import { connectionLost } from "../transport/wire.ts";

export const V4 = "v4.channel.k8s.io";
/** As version 4, with a message that closes one channel. */
export const V5 = "v5.channel.k8s.io";
export const CLOSE_CHANNEL = 255;

const BUFFER_BYTES = 1024 * 1024;
const MAX_MESSAGE_BYTES = 32 * 1024;

/** Sends bytes on a channel, in messages that servers accept. */
export async function sendOn(socket: WebSocketConnection, channel: number, bytes: Uint8Array): Promise<void> {
  for (let start = 0; start < bytes.length; start += MAX_MESSAGE_BYTES) {
    const part = bytes.subarray(start, start + MAX_MESSAGE_BYTES);
    const message = new Uint8Array(part.length + 1);
    message[0] = channel;
    message.set(part, 1);
    await socket.send(message);
  }
}

/** The messages of a socket, each with its channel. */
export async function* channelMessages(socket: WebSocketConnection): AsyncGenerator<[number, Uint8Array], void> {
  for await (const message of socket) {
    if (typeof message !== "string" && message.length > 1) {
      yield [message[0] ?? 0, message.subarray(1)];
    }
  }
}

/** The error for a socket that ended too soon. A proxy may have said why in its close frame. */
export function closedEarly({ code, reason }: WebSocketClosure): KubeletError {
  if (code === CloseCode.abnormal) {
    return connectionLost();
  }
  const why = reason ? `: ${printable(reason)}` : "";
  return new KubeletError("ConnectionLost", `the server closed the connection early, with code ${code}${why}`);
}

/** One channel's incoming bytes as a stream. Like a pipe, it holds the writer back once it is full. */
export class Inbox {
  readonly readable: ReadableStream<Uint8Array>;
  #controller!: ReadableStreamDefaultController<Uint8Array>;
  #room: (() => void) | undefined;
  #open = true;
  #lifted = false;

  constructor(onCancel: () => void | Promise<void>) {
    this.readable = new ReadableStream<Uint8Array>({
      start: (controller) => {
        this.#controller = controller;
      },
      pull: () => this.#room?.(),
      cancel: () => {
        this.#shut();
        return onCancel();
      },
    }, { highWaterMark: BUFFER_BYTES, size: (chunk) => chunk.length });
  }

  /** Resolves when there is room for more. */
  async put(bytes: Uint8Array): Promise<void> {
    if (!this.#open || bytes.length === 0) {
      return;
    }
    this.#controller.enqueue(bytes);
    const isFull = (this.#controller.desiredSize ?? 0) <= 0;
    if (isFull && !this.#lifted) {
      await new Promise<void>((resolve) => {
        this.#room = resolve;
      });
    }
  }

  /** Stops holding the writer back, once its connection has ended. */
  lift(): void {
    this.#lifted = true;
    this.#room?.();
  }

  close(): void {
    if (this.#open) {
      this.#controller.close();
    }
    this.#shut();
  }

  fail(error: unknown): void {
    if (this.#open) {
      this.#controller.error(error);
    }
    this.#shut();
  }

  #shut(): void {
    this.#open = false;
    this.#room?.();
  }
}
