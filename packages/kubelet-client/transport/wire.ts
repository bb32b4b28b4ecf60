import type { Duplex } from "node:stream";
import { KubeletError, messageOf } from "../errors.ts";
import { joined } from "./bytes.ts";

const READ_AHEAD_BYTES = 256 * 1024;

/** An established connection. */
export interface Link {
  /** What to read and write. */
  socket: Duplex;
  /** What to pause to hold the peer back: the socket, or the connection beneath its TLS. */
  source: Duplex;
  /** Explains a socket error that is more than a lost connection. */
  explain?: ((error: unknown) => KubeletError | undefined) | undefined;
}

export function connectionLost(cause?: unknown): KubeletError {
  const detail = cause === undefined ? "the server closed the connection early" : messageOf(cause);
  return new KubeletError("ConnectionLost", `the connection was lost: ${detail}`, { cause });
}

/** Decides whether a connection keeps the process alive. */
export function hold({ source }: Link, held: boolean): void {
  const handle = source as { ref?(): void; unref?(): void };
  if (held) {
    handle.ref?.();
  } else {
    handle.unref?.();
  }
}

/** Reads a socket on demand, with a bounded read-ahead. It has one reader at a time. */
export class Wire {
  readonly link: Link;
  readonly #queue: Uint8Array[] = [];
  readonly #writes = new Set<(error: unknown) => void>();
  #queuedBytes = 0;
  #paused = false;
  #ended = false;
  #failure: { error: unknown } | undefined;
  #wake: (() => void) | undefined;
  /** How many bytes have ever arrived. */
  receivedBytes = 0;
  /** Called when anything arrives, or the connection ends. */
  onActivity: (() => void) | undefined;

  constructor(link: Link) {
    this.link = link;
    link.socket.on("data", (data: Uint8Array) => {
      if (data.length === 0) {
        return;
      }
      this.#queue.push(new Uint8Array(data.buffer, data.byteOffset, data.length));
      this.receivedBytes += data.length;
      this.#queuedBytes += data.length;
      if (this.#queuedBytes > READ_AHEAD_BYTES && !this.#paused) {
        this.#paused = true;
        link.source.pause();
      }
      this.#notify();
    });
    link.socket.on("error", (error) => this.#end({ error: link.explain?.(error) ?? connectionLost(error) }));
    link.socket.on("end", () => this.#end()).on("close", () => this.#end());
  }

  /** Whether the connection is open, with nothing left to read. */
  get clean(): boolean {
    return !this.#ended && this.#queuedBytes === 0;
  }

  /** Whether the connection has ended, though bytes may be left to read. */
  get ended(): boolean {
    return this.#ended;
  }

  /** Whether the peer is being held back, because nothing reads what it has sent. */
  get paused(): boolean {
    return this.#paused;
  }

  /** How many bytes can be read without waiting. */
  get available(): number {
    return this.#queuedBytes;
  }

  /** Up to `maxBytes` of what comes next, or nothing at the end. */
  async read(maxBytes = Infinity): Promise<Uint8Array | undefined> {
    let chunk = this.#queue.shift();
    while (!chunk) {
      if (this.#failure) {
        throw this.#failure.error ?? connectionLost();
      }
      if (this.#ended) {
        return undefined;
      }
      if (this.#paused) {
        this.#paused = false;
        this.link.source.resume();
      } else {
        await new Promise<void>((resolve) => {
          this.#wake = resolve;
        });
      }
      chunk = this.#queue.shift();
    }
    this.#queuedBytes -= chunk.length;
    if (chunk.length <= maxBytes) {
      return chunk;
    }
    this.unread(chunk.subarray(maxBytes));
    return chunk.subarray(0, maxBytes);
  }

  /** As `read`, where the end of the connection is a failure. */
  async readSome(maxBytes = Infinity): Promise<Uint8Array> {
    const chunk = await this.read(maxBytes);
    if (!chunk) {
      throw connectionLost();
    }
    return chunk;
  }

  async readExactly(length: number): Promise<Uint8Array> {
    const chunks: Uint8Array[] = [];
    let left = length;
    while (left > 0) {
      const chunk = await this.readSome(left);
      chunks.push(chunk);
      left -= chunk.length;
    }
    return joined(chunks);
  }

  unread(bytes: Uint8Array): void {
    if (bytes.length === 0) {
      return;
    }
    this.#queue.unshift(bytes);
    this.#queuedBytes += bytes.length;
  }

  /** Resolves when the socket has taken the bytes. */
  write(bytes: Uint8Array): Promise<void> {
    return new Promise((resolve, reject) => {
      if (this.#ended) {
        throw this.#failure?.error ?? connectionLost();
      }
      this.#writes.add(reject);
      this.link.socket.write(bytes, (error) => {
        this.#writes.delete(reject);
        if (error) {
          reject(this.link.explain?.(error) ?? connectionLost(error));
        } else {
          resolve();
        }
      });
    });
  }

  /** Ends the connection at once. Reads and writes then fail, with `error` if it is given. */
  destroy(error?: unknown): void {
    this.#queue.length = 0;
    this.#queuedBytes = 0;
    this.#failure ??= { error };
    this.#end();
    this.link.socket.destroy();
    this.link.source.destroy();
  }

  #end(failure?: { error: unknown }): void {
    if (!this.#ended) {
      this.#failure ??= failure;
    }
    this.#ended = true;
    for (const reject of this.#writes) {
      reject(this.#failure?.error ?? connectionLost());
    }
    this.#writes.clear();
    this.#notify();
  }

  #notify(): void {
    this.#wake?.();
    this.#wake = undefined;
    this.onActivity?.();
  }
}
