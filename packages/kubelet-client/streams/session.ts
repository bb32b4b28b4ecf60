import { parseObject } from "../api/json.ts";
import { wholeNumber } from "../api/paths.ts";
import { KubeletError, printable } from "../errors.ts";
import { concat, readAll, tooLarge } from "../transport/bytes.ts";
import type { WebSocketConnection } from "../transport/types.ts";
import { channelMessages, CLOSE_CHANNEL, closedEarly, Inbox, sendOn, V5 } from "./channels.ts";

export const Channel = { stdin: 0, stdout: 1, stderr: 2, status: 3, resize: 4 } as const;
const MAX_STATUS_BYTES = 64 * 1024;

/** The size of a terminal. */
export interface TerminalSize {
  /** Its width, in characters. */
  columns: number;
  /** Its height, in lines. */
  rows: number;
}

/** All that a command printed, and how it ended. */
export interface ExecOutput {
  /** Its exit code. */
  exitCode: number;
  /** Its standard output, decoded as UTF-8. */
  stdout: string;
  /** Its standard error, decoded as UTF-8. */
  stderr: string;
}

/**
 * A connection to a process in a container. Each output holds 1 MiB and then blocks the process, as a pipe does, so
 * read or cancel both. Cancelling every output that was asked for closes the session.
 */
export interface ExecSession extends AsyncDisposable {
  /** Its standard input. Writing fails unless `stdin` was asked for. */
  readonly stdin: WritableStream<Uint8Array>;
  /** Whether closing `stdin` gives the process an end of file: it does through the API server, not to a 1.34 kubelet. */
  readonly canCloseStdin: boolean;
  /** Its standard output; with a terminal, all its output. */
  readonly stdout: ReadableStream<Uint8Array>;
  /** Its standard error. */
  readonly stderr: ReadableStream<Uint8Array>;
  /** Its exit code. This rejects if it could not be started, or the session ended first. */
  readonly exitCode: Promise<number>;
  /** Sets the size of its terminal. */
  resize(size: TerminalSize): Promise<void>;
  /** Reads both outputs, each up to `maxResponseBytes`, and waits for the exit code. */
  output(): Promise<ExecOutput>;
  /** Ends the connection. The process may live on. */
  close(): Promise<void>;
}

interface Status {
  status: string;
  reason?: string;
  message?: string;
  details?: { causes?: { reason?: string; message?: string }[] };
}

function exitCodeOf(text: string): number {
  const { status, message, details } = parseObject<Status>(text, "a Status", (it) => typeof it.status === "string");
  if (status === "Success") {
    return 0;
  }
  const causes = Array.isArray(details?.causes) ? details.causes : [];
  const code = causes.find((cause) => cause?.reason === "ExitCode")?.message;
  if (code !== undefined && /^-?\d+$/.test(code)) {
    return Number(code);
  }
  throw new KubeletError("ServerError", printable(String(message ?? text)));
}

export interface SessionOptions {
  stdin: boolean;
  stdout: boolean;
  stderr: boolean;
  tty: boolean;
  maxOutputBytes: number;
  locate(error: unknown): unknown;
}

export function startSession(socket: WebSocketConnection, options: SessionOptions): ExecSession {
  let closedByUs = false;
  let readers = Number(options.stdout) + Number(options.stderr);
  const close = () => {
    closedByUs = true;
    return socket.close();
  };
  const inbox = (wanted: boolean) => {
    const box = new Inbox(async () => {
      readers--;
      if (readers === 0) {
        await close();
      }
    });
    if (!wanted) {
      box.close();
    }
    socket.closed.then(() => box.lift());
    return box;
  };
  const stdout = inbox(options.stdout);
  const stderr = inbox(options.stderr);
  const rethrow = (error: unknown) => Promise.reject(options.locate(error));

  async function pump(): Promise<number> {
    let status: Uint8Array = new Uint8Array();
    try {
      for await (const [channel, bytes] of channelMessages(socket)) {
        if (channel === Channel.stdout) {
          await stdout.put(bytes);
        } else if (channel === Channel.stderr) {
          await stderr.put(bytes);
        } else if (channel === Channel.status) {
          status = concat([status, bytes]);
        }
        if (status.length > MAX_STATUS_BYTES) {
          throw tooLarge("the status", MAX_STATUS_BYTES);
        }
      }
      if (status.length === 0 && !closedByUs) {
        throw closedEarly(await socket.closed);
      }
    } catch (cause) {
      stdout.fail(options.locate(cause));
      stderr.fail(options.locate(cause));
      throw cause;
    }
    stdout.close();
    stderr.close();
    if (status.length === 0) {
      throw new KubeletError("Closed", "the session was closed before the process ended");
    }
    return exitCodeOf(new TextDecoder().decode(status));
  }
  const exitCode = pump().catch(rethrow);
  exitCode.catch(() => {}); // Not every caller wants it.

  const canCloseStdin = socket.protocol === V5;
  const endInput = async () => {
    // The process may have ended already, which is no fault of the writer's.
    if (options.stdin && canCloseStdin) {
      await socket.send(Uint8Array.of(CLOSE_CHANNEL, Channel.stdin)).catch(() => {});
    }
  };
  return {
    stdin: new WritableStream({
      write(bytes) {
        if (!options.stdin) {
          throw new TypeError("Cannot write to stdin: the session was opened without it");
        }
        if (!(bytes instanceof Uint8Array)) {
          throw new TypeError("Cannot write to stdin: it takes a Uint8Array");
        }
        return sendOn(socket, Channel.stdin, bytes).catch(rethrow);
      },
      close: endInput,
      abort: endInput,
    }),
    canCloseStdin,
    stdout: stdout.readable,
    stderr: stderr.readable,
    exitCode,
    async resize({ columns, rows }) {
      if (!options.tty) {
        throw new TypeError("Cannot resize: the session was opened without a terminal");
      }
      const size = { Width: wholeNumber("columns", columns, 0, 65535), Height: wholeNumber("rows", rows, 0, 65535) };
      await sendOn(socket, Channel.resize, new TextEncoder().encode(JSON.stringify(size))).catch(rethrow);
    },
    async output() {
      const text = async ({ readable }: Inbox) =>
        new TextDecoder().decode(await readAll(readable, options.maxOutputBytes));
      try {
        const [out, err] = await Promise.all([text(stdout), text(stderr)]).catch(rethrow);
        return { exitCode: await exitCode, stdout: out, stderr: err };
      } finally {
        await close();
      }
    },
    close,
    [Symbol.asyncDispose]: close,
  };
}
