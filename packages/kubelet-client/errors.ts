/** Why a call failed. */
export type KubeletErrorReason =
  /** 401: the credentials are missing or were not accepted. */
  | "Unauthorized"
  /** 403: an RBAC rule is missing. */
  | "Forbidden"
  /** 404: no such node, pod, container, file or endpoint. */
  | "NotFound"
  /** Any other 4xx. */
  | "BadRequest"
  /** 5xx, or a failure that the server reported inside a stream. */
  | "ServerError"
  /** 3xx. Redirects are never followed. */
  | "Redirected"
  /** The server answered a transport's WebSocket handshake with an ordinary reply. */
  | "UpgradeRefused"
  /** The node has no address of a preferred type, or could not be looked up. */
  | "NoAddress"
  /** No connection could be made, so nothing was sent. */
  | "Unreachable"
  /** The TLS handshake failed, so nothing was sent. */
  | "TlsFailed"
  /** The connection broke during the call. */
  | "ConnectionLost"
  /** The time allowed ran out. */
  | "Timeout"
  /** The reply passed a size limit. */
  | "TooLarge"
  /** The reply was not in the expected format. */
  | "InvalidResponse"
  /** A token, certificate, key or kubeconfig could not be read or may not be used. */
  | "BadCredentials"
  /** The client, transport or stream had been closed. */
  | "Closed";

/** What a {@linkcode KubeletError} can carry besides its reason. */
export interface KubeletErrorOptions {
  /** The node that was called. */
  node?: string | undefined;
  /** The path that was called, without its query. */
  path?: string | undefined;
  /** The HTTP status, if there was a reply. */
  status?: number | undefined;
  /** The reply to a refused WebSocket handshake. */
  response?: Response | undefined;
  /** The underlying error. */
  cause?: unknown;
}

/** Every failure of this package, except bad arguments and the reason of an aborted signal. */
export class KubeletError extends Error {
  /** Always `KubeletError`. */
  override readonly name = "KubeletError";
  /** What to branch on. */
  readonly reason: KubeletErrorReason;
  /** The message without the node and the path. */
  readonly detail: string;
  /** The node that was called: its name, or its host when it was called by address. */
  readonly node: string | undefined;
  /** The path that was called, without its query. */
  readonly path: string | undefined;
  /** The HTTP status, if there was a reply. */
  readonly status: number | undefined;
  /** For `UpgradeRefused`: the server's reply, with up to 64 KiB of its body. */
  readonly response: Response | undefined;

  /** Makes an error whose message names the node, the path and the detail. */
  constructor(reason: KubeletErrorReason, detail: string, options: KubeletErrorOptions = {}) {
    const { node, path, cause } = options;
    const place = [path, node === undefined ? undefined : `node ${JSON.stringify(node)}`].filter(Boolean).join(" on ");
    super(place ? `Cannot call ${place}: ${detail}` : detail, cause === undefined ? {} : { cause });
    this.reason = reason;
    this.detail = detail;
    this.node = node;
    this.path = path;
    this.status = options.status;
    this.response = options.response;
  }
}

/** Whether `error` is a {@linkcode KubeletError} with one of the reasons. */
export function hasReason(error: unknown, ...reasons: KubeletErrorReason[]): error is KubeletError {
  return error instanceof KubeletError && reasons.includes(error.reason);
}

/** Whether the node, pod, container, file or endpoint does not exist. */
export function isNotFound(error: unknown): boolean {
  return hasReason(error, "NotFound");
}

/** Whether the credentials were missing or not accepted. */
export function isUnauthorized(error: unknown): boolean {
  return hasReason(error, "Unauthorized");
}

/** Whether an RBAC rule is missing. */
export function isForbidden(error: unknown): boolean {
  return hasReason(error, "Forbidden");
}

/** Whether no connection could be made. */
export function isUnreachable(error: unknown): boolean {
  return hasReason(error, "Unreachable");
}

/** Whether the time allowed ran out. */
export function isTimeout(error: unknown): boolean {
  return hasReason(error, "Timeout");
}

/** Whether the same call may work later, when a server or the network has recovered. */
export function isTransient(error: unknown): boolean {
  const isThrottled = error instanceof KubeletError && error.status === 429;
  return isThrottled || hasReason(error, "Timeout", "ConnectionLost", "Unreachable", "TlsFailed", "ServerError");
}

/** Names the node and path in one of our errors. Anything else, such as an abort reason, passes through. */
export function locate(error: unknown, node: string | undefined, path: string | undefined): unknown {
  if (!(error instanceof KubeletError)) {
    return error;
  }
  return new KubeletError(error.reason, error.detail, { node, path, status: error.status, cause: error.cause });
}

/** The message of any thrown value, with that of its cause, where `fetch` keeps the useful part. */
export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) {
    return String(error);
  }
  if (error instanceof KubeletError) {
    return error.message;
  }
  const inner = error instanceof AggregateError ? error.errors[0] : error.cause;
  return [error.message, inner instanceof Error ? inner.message : ""].filter(Boolean).join(": ");
}

/** Text from a server as one line that is safe to print. */
export function printable(text: string, maxLength = 1000): string {
  const line = text.trim().replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]+/gu, " ");
  return line.length > maxLength ? `${line.slice(0, maxLength)}…` : line;
}
