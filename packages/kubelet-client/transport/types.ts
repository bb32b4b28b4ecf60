import type { Duplex } from "node:stream";
import type { CallOptions } from "./deadline.ts";

/** PEM text, its bytes, or a function that gives the current text. */
export type Pem = string | Uint8Array | (() => Promise<string>);

/**
 * How servers are verified and how the client identifies itself. Data wins over a file.
 * Files and functions are read again for new connections after 10 s, so rotated certificates are picked up.
 */
export interface TlsOptions {
  /** The authorities to trust. Default: the runtime's public roots. Verification is never turned off by omission. */
  caData?: Pem | undefined;
  /** A file of authorities to trust. */
  caFile?: string | undefined;
  /** The client certificate. It may hold the key too. Default: none. */
  certData?: Pem | undefined;
  /** A file with the client certificate. */
  certFile?: string | undefined;
  /** The client certificate's key. */
  keyData?: Pem | undefined;
  /** A file with the client certificate's key. */
  keyFile?: string | undefined;
  /** The name that the server's certificate must hold. Default: the host that is dialled. */
  serverName?: string | undefined;
  /** The protocols to offer, from `http/1.1` and `h2`. WebSockets always use the first. Default: `["http/1.1"]`. */
  alpnProtocols?: readonly string[] | undefined;
  /** Accept any certificate, so that anyone on the path can take the token. Default: `false`. */
  insecureSkipVerify?: boolean | undefined;
}

/** Where a {@linkcode Dialer} is to connect. */
export interface DialTarget {
  /** A name or an IP address, without brackets. */
  hostname: string;
  /** The TCP port. */
  port: number;
  /** Aborts when the connection is no longer wanted. */
  signal: AbortSignal;
}

/** A pair of byte streams, such as a `Deno.Conn`. */
export interface ByteStreams {
  /** Bytes from the peer. */
  readonly readable: ReadableStream<Uint8Array>;
  /** Bytes to the peer. */
  readonly writable: WritableStream<Uint8Array>;
}

/** Opens a plain connection: a `node:net` socket or a pair of web streams. The transport adds TLS on top. */
export type Dialer = (target: DialTarget) => Promise<Duplex | ByteStreams>;

/** Gives the dialer for a network, or nothing to dial directly. It is asked once, when the transport is made. */
export type EgressLookup = (network: "cluster") => Dialer | undefined;

/** Gives the current bearer token, or nothing to send none. It is called for each request, and again after a 401. */
export type TokenCallback = (options: { signal: AbortSignal }) => string | undefined | Promise<string | undefined>;

/** Options of {@linkcode createTransport}. */
export interface TransportOptions {
  /** The TLS policy, for plain and upgraded requests alike. */
  tls?: TlsOptions | undefined;
  /** A bearer token, sent with every request that has no `Authorization` header. Default: none. */
  token?: string | TokenCallback | undefined;
  /** A file with the bearer token, in place of `token`. It is read again after 10 s, and after a 401. */
  tokenFile?: string | undefined;
  /** Send the token over plain HTTP. Default: `false`, which fails such a request. */
  allowTokenOverHttp?: boolean | undefined;
  /** The time allowed for each call; for a stream, until it opens. Default: 30 s. */
  timeoutMs?: number | undefined;
  /** The time allowed for dialling and the TLS handshake. Default: 10 s. */
  connectTimeoutMs?: number | undefined;
  /** How many unused connections are kept, over all hosts. Default: 32. */
  maxIdleConnections?: number | undefined;
  /** Opens connections. It wins over `egressLookup`. Default: TCP, with no regard to proxy variables. */
  dial?: Dialer | undefined;
  /** Supplies the dialer for the cluster network. */
  egressLookup?: EgressLookup | undefined;
}

/** What requests and WebSocket handshakes have in common. */
export interface SendOptions extends CallOptions {
  /** Request headers. `Host` is honoured; the headers that govern the connection are the transport's own. */
  headers?: Headers | Record<string, string> | [string, string][] | undefined;
  /** The name that the server's certificate must hold. Default: `tls.serverName`, or else the URL's host. */
  serverName?: string | undefined;
}

/** Options of {@linkcode Transport.fetch}. */
export interface FetchOptions extends SendOptions {
  /** Default: `GET`. */
  method?: string | undefined;
  /** Sent while the reply is being read. Default: none. */
  body?: ReadableStream<Uint8Array> | Uint8Array | string | null | undefined;
}

/** Options of {@linkcode Transport.webSocket}. */
export interface WebSocketOptions extends SendOptions {
  /** The subprotocols to offer, best first. Default: none. */
  protocols?: readonly string[] | undefined;
  /** The largest message to accept. Default: 16 MiB. */
  maxMessageBytes?: number | undefined;
}

/** How a WebSocket ended. */
export interface WebSocketClosure {
  /** The code of the first close frame: 1005 if it had none, 1006 if the connection ended without one. */
  code: number;
  /** The reason in that frame. */
  reason: string;
}

/**
 * An open WebSocket. Iterate it to receive text as strings and binary messages as bytes; leaving the loop closes it.
 * The peer is read only as fast as the loop runs, and so pings and close frames are seen only while it runs.
 */
export interface WebSocketConnection extends AsyncIterable<string | Uint8Array>, AsyncDisposable {
  /** The subprotocol that the server chose, or `""`. */
  readonly protocol: string;
  /** The headers of the handshake's reply. */
  readonly headers: Headers;
  /** Resolves once the connection has ended. It never rejects. */
  readonly closed: Promise<WebSocketClosure>;
  /** Sends a message, and resolves when the connection has taken it. */
  send(message: string | Uint8Array): Promise<void>;
  /** Sends a close frame (default code: 1000) and ends the connection. Codes that may not be sent become none. */
  close(code?: number, reason?: string): Promise<void>;
}

/** Sends requests under one TLS policy, dialer and set of credentials. */
export interface Transport {
  /**
   * Sends a request, and resolves with the reply whatever its status. Redirects are not followed and the body is not
   * decompressed. Read the body to its end or cancel it.
   */
  fetch(input: string | URL | Request, options?: FetchOptions): Promise<Response>;
  /** Opens a WebSocket to an `http(s)` or `ws(s)` URL. A refusal is an `UpgradeRefused` error that holds the reply. */
  webSocket(url: string | URL, options?: WebSocketOptions): Promise<WebSocketConnection>;
}

/** A transport together with the connections that it owns. */
export interface ClosableTransport extends Transport, AsyncDisposable {
  /** Ends every connection, those in use too. */
  close(): Promise<void>;
}
