import { type TokenSource, tokenSource } from "../credentials/token.ts";
import { KubeletError } from "../errors.ts";
import { handshake } from "../websocket/handshake.ts";
import { Connector } from "./connector.ts";
import { abortable, type CallOptions, Deadline, DEFAULT_TIMEOUT_MS, positive } from "./deadline.ts";
import { type Fetch, sendWithFetch } from "./fetch_sender.ts";
import { Pool } from "./pool.ts";
import { originOf, type Outgoing, outgoing } from "./request.ts";
import type {
  ClosableTransport,
  FetchOptions,
  TransportOptions,
  WebSocketConnection,
  WebSocketOptions,
} from "./types.ts";
import { Wire } from "./wire.ts";

/** Adds credentials, deadlines and a lifetime to the pool, or to a `fetch` that stands in for it. */
export class HttpTransport implements ClosableTransport {
  readonly #connector: Connector;
  readonly #pool: Pool;
  readonly #fetch: Fetch | undefined;
  readonly #token: TokenSource | undefined;
  readonly #allowTokenOverHttp: boolean;
  readonly #timeoutMs: number;
  readonly #running = new Set<Deadline>();
  #closed = false;

  constructor(options: TransportOptions, fetch?: Fetch) {
    this.#connector = new Connector(options);
    this.#pool = new Pool(this.#connector, options.maxIdleConnections);
    this.#fetch = fetch;
    this.#token = tokenSource(options);
    this.#allowTokenOverHttp = options.allowTokenOverHttp === true;
    this.#timeoutMs = positive("timeoutMs", options.timeoutMs ?? DEFAULT_TIMEOUT_MS);
  }

  async fetch(input: string | URL | Request, options: FetchOptions = {}): Promise<Response> {
    const request = outgoing(input, options);
    const signal = options.signal ?? (input instanceof Request ? input.signal : undefined);
    const send = () =>
      this.#run({ signal, timeoutMs: options.timeoutMs }, async (signal, done) => {
        await authorize(signal);
        return await (this.#fetch
          ? sendWithFetch(this.#fetch, request, signal, done)
          : this.#pool.send(request, signal, done));
      });
    const { authorize, renew } = this.#authorizer(request, { signal, timeoutMs: options.timeoutMs });
    const response = await send();
    if (response.status !== 401 || request.body instanceof ReadableStream || !await renew()) return response;
    await response.body?.cancel().catch(() => {});
    return await send();
  }

  async webSocket(url: string | URL, options: WebSocketOptions = {}): Promise<WebSocketConnection> {
    const request = outgoing(String(url).replace(/^ws/i, "http"), options);
    const { authorize, renew } = this.#authorizer(request, options);
    const open = () =>
      this.#run(options, async (signal, done) => {
        await authorize(signal);
        const link = await this.#connector.connect(originOf(request.url, request.serverName), signal, true);
        const socket = await handshake(new Wire(link), request, options, signal);
        socket.closed.then(done);
        return socket;
      });
    try {
      return await open();
    } catch (error) {
      if (error instanceof KubeletError && error.status === 401 && await renew()) return await open();
      throw error;
    }
  }

  close(): Promise<void> {
    this.#closed = true;
    for (const deadline of this.#running) deadline.abort(new KubeletError("Closed", "the client was closed"));
    this.#running.clear();
    this.#pool.close();
    return Promise.resolve();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  /** Times `open`, and lets `close` and the caller's signal end what it opened until that calls `done`. */
  async #run<T>(options: CallOptions, open: (signal: AbortSignal, done: () => void) => Promise<T>): Promise<T> {
    if (this.#closed) throw new KubeletError("Closed", "the client was closed");
    const deadline = new Deadline([options.signal], options.timeoutMs ?? this.#timeoutMs);
    const done = () => {
      deadline.release();
      this.#running.delete(deadline);
    };
    this.#running.add(deadline);
    try {
      const opened = await open(deadline.signal, done);
      deadline.stopTimer();
      return opened;
    } catch (error) {
      done();
      throw error;
    }
  }

  /** `authorize` puts the token on the request; `renew` replaces it after a 401, and says whether it changed. */
  #authorizer({ url, headers }: Outgoing, options: CallOptions) {
    const source = headers.has("authorization") ? undefined : this.#token;
    let token: string | undefined;
    const authorize = async (signal: AbortSignal) => {
      if (!source || !(token ??= await abortable(source(signal, false), signal))) return;
      if (url.protocol === "http:" && !this.#allowTokenOverHttp) {
        const remedy = "use HTTPS, or set allowTokenOverHttp (--allow-token-over-http)";
        throw new KubeletError("BadCredentials", `the token is not sent over plain HTTP to ${url.host}: ${remedy}`);
      }
      headers.set("authorization", `Bearer ${token}`);
    };
    const renew = async () => {
      if (!source) return false;
      const refused = token;
      token = await this.#run(options, (signal, done) => abortable(source(signal, true), signal).finally(done))
        .catch(() => refused); // The 401 says more than a second failure would.
      return token !== undefined && token !== refused;
    };
    return { authorize, renew };
  }
}

/**
 * Makes a transport: HTTP requests and WebSockets to any URL, under one TLS policy and dialer.
 * It opens nothing until it is used, and then needs `--allow-net` for the hosts and `--allow-read` for any files.
 *
 * @example
 * ```ts
 * import { createTransport } from "@kube-ts/kubelet-client";
 * import { KubeletSimulator } from "@kube-ts/kubelet-client/testing";
 *
 * await using server = await new KubeletSimulator().listen();
 * await using transport = createTransport({ timeoutMs: 5000 });
 * const response = await transport.fetch(`${server.url}/healthz`);
 * console.log(response.status, await response.text());
 * ```
 */
export function createTransport(options: TransportOptions = {}): ClosableTransport {
  return new HttpTransport(options);
}
