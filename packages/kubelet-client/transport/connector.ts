import type { Credentials, TlsOptions } from "../credentials/types.ts";
import { KubeletError, messageOf } from "../errors.ts";
import { abortable, Deadline, positive } from "./deadline.ts";
import { dialTcp, dialWith } from "./dial.ts";
import { joinHostPort, originOf, type Outgoing } from "./request.ts";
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
  readonly #tlsOptions: TlsOptions | undefined;
  readonly #tls: TlsPolicy;
  /** The policy for the latest client certificate that came with a request. */
  #latest: { certData: string; policy: TlsPolicy } | undefined;

  constructor(options: TransportOptions) {
    this.#dial = chooseDialer(options) ?? dialTcp;
    this.#timeoutMs = positive("connectTimeoutMs", options.connectTimeoutMs ?? 10_000);
    this.#tlsOptions = options.tls;
    this.#tls = new TlsPolicy(options.tls);
  }

  async connect(request: Outgoing, parent: AbortSignal, upgrade = false): Promise<Link> {
    const origin = originOf(request.url, request.serverName);
    const { hostname, port } = origin;
    const unreachable = (why: string, cause?: unknown) =>
      new KubeletError("Unreachable", `cannot connect to ${joinHostPort(hostname, port)}: ${why}`, { cause });
    const secure = origin.secure
      ? await abortable(this.#policyFor(request.credentials).prepare(origin, upgrade), parent)
      : undefined;
    const deadline = new Deadline([parent], this.#timeoutMs, () => unreachable(`no answer in ${this.#timeoutMs} ms`));
    const { signal } = deadline;
    try {
      signal.throwIfAborted();
      const socket = await dialWith(this.#dial, { hostname, port, signal }).catch((cause) => {
        throw signal.aborted ? signal.reason : unreachable(messageOf(cause), cause);
      });
      if (secure) {
        return await secure(socket, signal);
      }
      return { socket: socket.resume(), source: socket };
    } finally {
      deadline.release();
    }
  }

  #policyFor({ certData, keyData }: Credentials = {}): TlsPolicy {
    if (certData === undefined) {
      return this.#tls;
    }
    if (this.#latest?.certData !== certData) {
      const policy = new TlsPolicy({ ...this.#tlsOptions, certData, keyData, keyFile: undefined });
      this.#latest = { certData, policy };
    }
    return this.#latest.policy;
  }
}
