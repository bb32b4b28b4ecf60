import { ImdsError, type ImdsErrorReason } from "../errors.ts";
import { isObject, ShapeError } from "./shape.ts";

/** User data, the largest field, is at most 64 KiB. */
const MAX_BODY_BYTES = 1024 * 1024;
const MAX_DEPTH = 32;
const MAX_QUOTE_LENGTH = 300;

/** A whole HTTP reply. */
export interface Reply {
  status: number;
  headers: Headers;
  text: string;
  /** Set if `text` stops short, at the size limit. */
  oversized: boolean;
  localAddress: string | undefined;
}

/** Reads a body up to the size limit. */
export async function readBody(response: Response, signal: AbortSignal): Promise<Pick<Reply, "text" | "oversized">> {
  const reader = response.body?.getReader();
  const cancel = () => void reader?.cancel().catch(() => {});
  if (signal.aborted) {
    cancel();
  }
  signal.addEventListener("abort", cancel, { once: true });
  const decoder = new TextDecoder();
  let text = "";
  let bytes = 0;
  while (bytes <= MAX_BODY_BYTES) {
    const chunk = (await reader?.read())?.value;
    if (!chunk) {
      return { text: text + decoder.decode(), oversized: false };
    }
    bytes += chunk.length;
    text += decoder.decode(chunk, { stream: true });
  }
  cancel();
  return { text, oversized: true };
}

function isDeeperThan(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) {
    return false;
  }
  return depth === 0 || Object.values(value).some((item) => isDeeperThan(item, depth - 1));
}

/** The value of a JSON text, or `undefined`. The parser's own error is dropped, since it quotes the text. */
export function tryJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The JSON in a successful reply. */
export function jsonOf({ text, oversized }: Pick<Reply, "text" | "oversized">): unknown {
  if (oversized) {
    throw new ShapeError("the reply is larger than the limit of 1 MiB");
  }
  const value = tryJson(text);
  if (value === undefined) {
    const first = text.trimStart()[0];
    if (first === undefined) {
      throw new ShapeError("the reply is empty, expected JSON");
    }
    if (first === "<") {
      throw new ShapeError("the reply is HTML or XML, expected JSON");
    }
    throw new ShapeError(`the reply is ${"{[".includes(first) ? "truncated or malformed JSON" : "not JSON"}`);
  }
  if (isDeeperThan(value, MAX_DEPTH)) {
    throw new ShapeError(`the reply is nested deeper than ${MAX_DEPTH} levels`);
  }
  return value;
}

/** What an error body says, on one short line, without anything that could be a token. */
function explanation(text: string, secret: boolean): string {
  const body = tryJson(text);
  let message = secret ? "" : text;
  if (isObject(body)) {
    const { error, error_description, Error: legacy, access_token, refresh_token } = body;
    const parts = [...(isObject(error) ? [error.code, error.message] : [error]), error_description, legacy];
    message = parts.filter((part) => typeof part === "string").join(": ");
    for (const token of [access_token, refresh_token]) {
      if (typeof token === "string" && token) {
        message = message.replaceAll(token, "[redacted]");
      }
    }
  } else if (text.trimStart().startsWith("<")) {
    return "an HTML or XML page";
  }
  return message.slice(0, 4 * MAX_QUOTE_LENGTH)
    .replace(/eyJ[\w.-]*|(?<=Bearer )\S+|[\w+=-]{48,}/g, "[redacted]")
    .replace(/[\p{C}\s]+/gu, " ").trim().slice(0, MAX_QUOTE_LENGTH);
}

function reasonFor(status: number): ImdsErrorReason {
  if (status === 404) {
    return "NotFound";
  }
  if (status === 429) {
    return "Throttled";
  }
  if (status === 408 || status === 410 || status >= 500) {
    return "Unavailable";
  }
  return status >= 400 ? "Refused" : "InvalidResponse";
}

/** The error for a reply whose status is not 2xx. */
export function statusError({ status, text }: Reply, endpoint: string, secret = false): ImdsError {
  const message = status < 400 ? "a redirect, which is never followed" : explanation(text, secret);
  return new ImdsError(`HTTP ${status}${message && ` (${message})`}`, { reason: reasonFor(status), endpoint, status });
}

/** The error for a request that got no whole reply. */
export function connectionError(cause: unknown, endpoint: string): ImdsError {
  const { message } = cause instanceof Error ? cause : new Error(String(cause));
  if (message.includes("--allow-net")) {
    const detail = `Deno needs --allow-net=${new URL(endpoint).host}`;
    return new ImdsError(detail, { reason: "PermissionDenied", endpoint, cause });
  }
  return new ImdsError(`the connection failed (${message})`, { reason: "Unreachable", endpoint, cause });
}
