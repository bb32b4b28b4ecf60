/** What the commands that run until they are stopped share. */
import process from "node:process";
import { messageOf } from "../errors.ts";

/** A certificate and its private key, as PEM. */
export interface Certificate {
  cert: string;
  key: string;
}

/** Serves `handler`, over HTTPS if there is a certificate, and gives the URL. */
export function listen(
  hostname: string,
  port: number,
  handler: (request: Request) => Promise<Response>,
  certificate?: Certificate,
): { url: string; close(): Promise<void> } {
  const host = hostname.includes(":") ? `[${hostname}]` : hostname;
  const closing = new AbortController();
  try {
    const server = Deno.serve({ hostname, port, ...certificate, signal: closing.signal, onListen() {} }, handler);
    const close = () => {
      closing.abort();
      return server.finished;
    };
    return { url: `${certificate ? "https" : "http"}://${host}:${server.addr.port}`, close };
  } catch (cause) {
    const advice = certificate ? "Check --secure-port and the TLS files" : "Choose another with --port";
    throw new Error(`Cannot listen on ${host}:${port}: ${messageOf(cause)}. ${advice}`, { cause });
  }
}

/** Waits for SIGINT or SIGTERM, or for `work` to settle. After that, a signal ends the process at once. */
export async function untilStopped(work: Promise<void> = new Promise(() => {})): Promise<void> {
  const names = process.platform === "win32" ? ["SIGINT"] as const : ["SIGINT", "SIGTERM"] as const;
  const stopped = Promise.withResolvers<void>();
  const stop = () => stopped.resolve();
  for (const name of names) {
    Deno.addSignalListener(name, stop);
  }
  try {
    await Promise.race([stopped.promise, work]);
  } finally {
    for (const name of names) {
      Deno.removeSignalListener(name, stop);
    }
  }
}
