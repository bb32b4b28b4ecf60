import type { Duplex } from "node:stream";
import type { SecureContext, TLSSocket } from "node:tls";
import { firstBlock, type TlsMaterial, tlsMaterial } from "../credentials/pem.ts";
import type { TlsOptions } from "../credentials/types.ts";
import { hasReason, KubeletError, messageOf } from "../errors.ts";
import { established } from "./dial.ts";
import type { Origin } from "./request.ts";
import { explainTlsError, unexplainedTlsError } from "./tls_errors.ts";
import type { Link } from "./wire.ts";

const denoVersion = (globalThis as { Deno?: { version: { deno: string } } }).Deno?.version.deno;
/** Early Deno runs `node:tls` only over a real socket, and shows a failed handshake only by a null `alpnProtocol`. */
const EARLY_DENO = /^2\.[0-6]\./.test(denoVersion ?? "");

const load = () => Promise.all([import("node:tls"), import("node:net"), import("node:stream")]);
let modules: ReturnType<typeof load> | undefined;

/**
 * Puts a stream between a connection and its TLS. Deno's TLS socket drains a connection that it owns however slow the
 * reader is; this way the connection stays ours to pause.
 */
function interpose(Stream: typeof Duplex, source: Duplex): Duplex {
  const between = new Stream({
    read() {},
    write: (chunk, _encoding, done) => void source.write(chunk, done),
    destroy(error, done) {
      source.destroy();
      done(error);
    },
  });
  source.on("data", (chunk) => between.push(chunk)).on("error", (error) => between.destroy(error));
  source.on("end", () => between.push(null)).resume();
  return between.on("error", () => {});
}

/** The one place where connections are secured, whether they carry requests or a WebSocket. */
export class TlsPolicy {
  readonly #options: TlsOptions;
  readonly #material: () => Promise<TlsMaterial>;
  #context: { material: TlsMaterial; context: SecureContext } | undefined;
  readonly alpnProtocols: readonly string[];

  constructor(options: TlsOptions = {}) {
    const { alpnProtocols = [], insecureSkipVerify, caData, caFile } = options;
    for (const protocol of alpnProtocols) {
      if (protocol === "h2" || protocol === "http/1.1") continue;
      throw new TypeError(`Cannot offer the protocol ${JSON.stringify(protocol)}: it must be "http/1.1" or "h2"`);
    }
    if (insecureSkipVerify === true && (caData ?? caFile) !== undefined) {
      throw new TypeError("Cannot both skip verification and verify with a CA: give one of them");
    }
    this.#options = { ...options };
    this.#material = tlsMaterial(this.#options);
    this.alpnProtocols = alpnProtocols.length === 0 || EARLY_DENO ? ["http/1.1"] : [...alpnProtocols];
  }

  /** Reads the credentials, and gives a function that secures a connection with them. */
  async prepare(origin: Origin, upgrade: boolean): Promise<(source: Duplex, signal: AbortSignal) => Promise<Link>> {
    const [[tls, net, stream], material] = await Promise.all([modules ??= load(), this.#material()]);
    const verify = this.#options.insecureSkipVerify !== true;
    const pems = verify ? material : { ...material, ca: [] };
    if (this.#context?.material !== material) {
      try {
        // Early Deno crashes on a certificate with no version field, which comes after two sequence headers.
        if (EARLY_DENO && pems.cert && !firstBlock(pems.cert).slice(6, 11).includes("\xa0\x03\x02")) {
          throw new Error(`Deno ${denoVersion} takes no X.509 version 1 certificate`);
        }
        this.#context = { material, context: tls.createSecureContext(pems) };
      } catch (cause) {
        throw new KubeletError("BadCredentials", `the certificate or key is unusable: ${messageOf(cause)}`, { cause });
      }
    }
    const name = origin.serverName ?? this.#options.serverName ?? origin.hostname;
    const explain = (error: unknown) => explainTlsError(error, name, material.ca !== undefined);
    const options = {
      ...pems,
      secureContext: this.#context.context,
      host: name,
      ...net.isIP(name) ? {} : { servername: name },
      rejectUnauthorized: verify,
      ALPNProtocols: upgrade ? ["http/1.1"] : [...this.alpnProtocols],
    };
    return async (source, signal) => {
      try {
        if (EARLY_DENO && !(source instanceof net.Socket && source.remotePort)) {
          throw new Error(`on Deno ${denoVersion} the dialer must give a node:net socket over TCP`);
        }
        const beneath = EARLY_DENO || (!denoVersion && source instanceof net.Socket);
        const socket = tls.connect({ ...options, socket: beneath ? source : interpose(stream.Duplex, source) });
        await established(socket, "secureConnect", signal);
        if (EARLY_DENO && socket.alpnProtocol === null) {
          socket.destroy();
          throw unexplainedTlsError(name, material.ca !== undefined);
        }
        return { socket, source: beneath ? socket : source, explain };
      } catch (cause) {
        source.destroy();
        if (signal.aborted || hasReason(cause, "TlsFailed")) throw cause;
        const detail = `the TLS handshake failed: ${messageOf(cause)}`;
        throw explain(cause) ?? new KubeletError("TlsFailed", detail, { cause });
      }
    };
  }
}

export function speaksHttp2({ socket }: Link): boolean {
  return (socket as Partial<TLSSocket>).alpnProtocol === "h2";
}
