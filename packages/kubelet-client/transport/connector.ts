import { KubeletError, messageOf } from "../errors.ts";
import { abortable, Deadline, positive } from "./deadline.ts";
import { dialTcp, dialWith } from "./dial.ts";
import { joinHostPort, type Origin } from "./request.ts";
import { TlsPolicy } from "./tls.ts";
import type { Dialer, TransportOptions } from "./types.ts";
import type { Link } from "./wire.ts";

/** The dialer that the options choose, if any. */
export function chooseDialer({ dial, egressLookup }: TransportOptions): Dialer | undefined {
  try {
    return dial ?? egressLookup?.("cluster");
  } catch (cause) {
    throw new KubeletError("Unreachable", `Cannot get a dialer for "cluster": ${messageOf(cause)}`, { cause });
  }
}

/** Dials, and secures what it dialled. */
export class Connector {
  readonly #dial: Dialer;
  readonly #timeoutMs: number;
  readonly tls: TlsPolicy;

  constructor(options: TransportOptions) {
    this.#dial = chooseDialer(options) ?? dialTcp;
    this.#timeoutMs = positive("connectTimeoutMs", options.connectTimeoutMs ?? 10_000);
    this.tls = new TlsPolicy(options.tls);
  }

  async connect(origin: Origin, parent: AbortSignal, upgrade = false): Promise<Link> {
    const { hostname, port } = origin;
    const unreachable = (why: string, cause?: unknown) =>
      new KubeletError("Unreachable", `cannot connect to ${joinHostPort(hostname, port)}: ${why}`, { cause });
    const secure = origin.secure ? await abortable(this.tls.prepare(origin, upgrade), parent) : undefined;
    const deadline = new Deadline([parent], this.#timeoutMs, () => unreachable(`no answer in ${this.#timeoutMs} ms`));
    const { signal } = deadline;
    try {
      signal.throwIfAborted();
      const socket = await dialWith(this.#dial, { hostname, port, signal }).catch((cause) => {
        throw signal.aborted ? signal.reason : unreachable(messageOf(cause), cause);
      });
      if (secure) return await secure(socket, signal);
      return { socket: socket.resume(), source: socket };
    } finally {
      deadline.release();
    }
  }
}
