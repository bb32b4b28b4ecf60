/**
 * Reads HTTP/1.1 replies. It is written here because no stock client will do: `fetch` has no server name or dialer,
 * `node:http` cannot use a given socket on Deno 2.5, and neither it nor undici holds back a TLS peer on Deno 2.9.
 */
import { KubeletError, printable } from "../errors.ts";
import { tooLarge } from "./bytes.ts";
import type { Wire } from "./wire.ts";

const MAX_HEAD_BYTES = 64 * 1024;

export interface ReplyHead {
  status: number;
  statusText: string;
  headers: Headers;
  keepAlive: boolean;
}

function malformed(what: string, text: string): KubeletError {
  return new KubeletError("InvalidResponse", `the reply is not valid HTTP: bad ${what} "${printable(text, 60)}"`);
}

function latin1(bytes: Uint8Array): string {
  return Reflect.apply(String.fromCharCode, undefined, bytes);
}

/** Reads lines up to an empty one, or just one line. */
async function readLines(wire: Wire, single = false): Promise<string[]> {
  const lines: string[] = [];
  let partial = "";
  for (let size = 0; size <= MAX_HEAD_BYTES;) {
    const chunk = await wire.readSome(8192);
    let start = 0;
    for (let end; (end = chunk.indexOf(10, start)) >= 0; partial = "") {
      const raw = partial + latin1(chunk.subarray(start, end));
      const line = raw.endsWith("\r") ? raw.slice(0, -1) : raw;
      start = end + 1;
      if (line || single) lines.push(line);
      if (line && !single) continue;
      wire.unread(chunk.subarray(start));
      return lines;
    }
    partial += latin1(chunk.subarray(start));
    size += chunk.length;
  }
  throw tooLarge("the reply's head", MAX_HEAD_BYTES);
}

/** Reads a status line and headers, passing over informational replies other than 101. */
export async function readHead(wire: Wire): Promise<ReplyHead> {
  while (true) {
    const [first = ""] = await readLines(wire, true);
    const match = /^HTTP\/1\.([01]) ([1-5]\d\d)(?: ([\t\x20-\x7e\x80-\xff]*))?$/.exec(first);
    if (!match) throw malformed("status line", first);
    const headers = new Headers();
    for (const line of await readLines(wire)) {
      const colon = line.indexOf(":");
      try {
        headers.append(line.slice(0, Math.max(colon, 0)), line.slice(colon + 1));
      } catch {
        throw malformed("header", line.split(":")[0]!);
      }
    }
    const status = Number(match[2]);
    if (status < 200 && status !== 101) continue;
    const keepAlive = match[1] === "1" && !/\bclose\b/i.test(headers.get("connection") ?? "");
    return { status, statusText: match[3] ?? "", headers, keepAlive };
  }
}

export function hasBody(method: string, status: number): boolean {
  return method !== "HEAD" && status !== 204 && status !== 205 && status !== 304;
}

/** How the body is delimited: a length, in chunks, or by the end of the connection. */
export function framing({ headers }: ReplyHead): number | "chunked" | "close" {
  const encoding = headers.get("transfer-encoding"), length = headers.get("content-length");
  if (encoding !== null) {
    if (encoding.toLowerCase() !== "chunked") throw malformed("transfer encoding", encoding);
    headers.delete("transfer-encoding");
    headers.delete("content-length");
    return "chunked";
  }
  if (length === null) return "close";
  if (!/^\d{1,15}$/.test(length)) throw malformed("content length", length);
  return Number(length);
}

/** Gives a function that reads the next piece of the body, or nothing at its end. */
export function bodyReader(wire: Wire, kind: ReturnType<typeof framing>): () => Promise<Uint8Array | undefined> {
  if (kind === "close") return () => wire.read();
  let left = kind === "chunked" ? 0 : kind;
  let first = true;
  return async () => {
    if (left === 0) {
      if (kind !== "chunked") return undefined;
      const [gap] = first ? [""] : await readLines(wire, true);
      if (gap) throw malformed("chunk end", gap);
      first = false;
      const [size = ""] = await readLines(wire, true);
      if (!/^[\da-f]{1,12}[ \t]*(;|$)/i.test(size)) throw malformed("chunk size", size);
      if ((left = parseInt(size, 16)) === 0) return void await readLines(wire);
    }
    const chunk = await wire.readSome(left);
    left -= chunk.length;
    return chunk;
  };
}
