/** Calls to etcd's JSON gateway, with failover between endpoints. */
import { Buffer } from "node:buffer";
import { type ClosableTransport, KubeletError } from "@kube-ts/kubelet-client";
import { messageOf } from "../api/failures.ts";

/** Keys and values travel in base64, and 64-bit integers as strings. Zero values are left out. */
export interface KeyValue {
  key: string;
  value?: string;
  create_revision?: string;
  mod_revision: string;
}

export interface Reply {
  header: { revision?: string };
  kvs?: KeyValue[];
  more?: boolean;
  succeeded?: boolean;
  responses?: { response_range?: Pick<Reply, "kvs"> }[];
}

export function encode(text: string): string {
  return Buffer.from(text).toString("base64");
}

export function decode(base64 = ""): string {
  return Buffer.from(base64, "base64").toString();
}

/** etcd answered, with an error. `code` is gRPC's. */
export class EtcdRefusal extends Error {
  readonly code: number | undefined;

  constructor(message: string, code: number | undefined) {
    super(message);
    this.code = code;
  }
}

/** Invalid argument, permission denied, exhausted, failed precondition, out of range, unauthenticated. */
const DEFINITE_CODES: (number | undefined)[] = [3, 7, 8, 9, 11, 16];
/** A member without a leader refuses at once, instead of keeping the call until it times out. */
const HEADERS = { "content-type": "application/json", "grpc-metadata-hasleader": "true" };

function isDefinite(error: unknown): boolean {
  return error instanceof EtcdRefusal && DEFINITE_CODES.includes(error.code);
}

/** Whether a request or its reply was more than etcd takes, or than the 4 MiB that its gateway passes on. */
export function isOversized(error: unknown): boolean {
  return error instanceof EtcdRefusal && /too large|larger than max|too many operations/.test(error.message);
}

/** Whether a failed call surely had no effect. */
export function hadNoEffect(error: unknown): boolean {
  if (error instanceof KubeletError) return error.reason === "Unreachable" || error.reason === "TlsFailed";
  return isDefinite(error) || (error instanceof EtcdRefusal && error.message === "etcdserver: no leader");
}

async function refusalIn(response: Response): Promise<EtcdRefusal> {
  const text = await response.text();
  try {
    const { message, code } = JSON.parse(text);
    return new EtcdRefusal(messageOf(message), code);
  } catch {
    return new EtcdRefusal(`HTTP ${response.status}: ${JSON.stringify(text.slice(0, 200))}`, undefined);
  }
}

export class EtcdClient {
  readonly #endpoints: string[];
  readonly #transport: ClosableTransport;
  /** The endpoint in use. Its controller aborts when it is given up. */
  #current = { index: 0, lost: new AbortController() };

  constructor(endpoints: string[], transport: ClosableTransport) {
    this.#endpoints = endpoints;
    this.#transport = transport;
  }

  /** Tries each endpoint in turn. A write moves on only when the one before surely did not take it. */
  async #send<T>(
    path: string,
    body: object,
    { signal, isWrite }: { signal?: AbortSignal | undefined; isWrite?: boolean },
    read: (response: Response, lost: AbortSignal) => T | Promise<T>,
  ): Promise<T> {
    // One try more than there are endpoints, since a kept connection may have died with a restarted member.
    for (let left = this.#endpoints.length;; left--) {
      const current = this.#current;
      try {
        const url = `${this.#endpoints[current.index]}/v3/${path}`;
        const response = await this.#transport.fetch(url, {
          method: "POST",
          headers: HEADERS,
          body: JSON.stringify(body),
          signal,
        });
        if (!response.ok) throw await refusalIn(response);
        return await read(response, current.lost.signal);
      } catch (error) {
        if (signal?.aborted || isDefinite(error)) throw error;
        if (this.#current === current) {
          this.#current = { index: (current.index + 1) % this.#endpoints.length, lost: new AbortController() };
          current.lost.abort();
        }
        if (!left || (isWrite && !hadNoEffect(error))) throw error;
      }
    }
  }

  call(
    path: string,
    body: object,
    options: { signal?: AbortSignal | undefined; isWrite?: boolean } = {},
  ): Promise<Reply> {
    return this.#send(path, body, options, async (response) => {
      const reply: Reply = await response.json();
      if (!reply?.header) throw new EtcdRefusal("the reply is not etcd's", undefined);
      return reply;
    });
  }

  /** The messages of a streaming call, until it ends or its endpoint is given up. */
  async *stream<T>(path: string, body: object, signal: AbortSignal): AsyncIterable<T> {
    const { reader, lost } = await this.#send(path, body, { signal }, (response, lost) => {
      return { reader: response.body!.pipeThrough(new TextDecoderStream()).getReader(), lost };
    });
    const cancel = () => reader.cancel().catch(() => {});
    lost.addEventListener("abort", cancel);
    try {
      for (let rest = "", chunk; !(chunk = await reader.read()).done;) {
        const lines = chunk.value.split("\n");
        lines[0] = rest + lines[0];
        rest = lines.pop()!;
        for (const line of lines) if (line) yield JSON.parse(line);
      }
    } finally {
      lost.removeEventListener("abort", cancel);
      await cancel();
    }
  }

  close(): Promise<void> {
    return this.#transport.close();
  }
}
