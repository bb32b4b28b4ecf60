/** HTTP/2, for those who offer `h2`. It is loaded only when a server has agreed to it. */
import { type ClientHttp2Session, type ClientHttp2Stream, connect, type IncomingHttpHeaders } from "node:http2";
import { setImmediate } from "node:timers";
import { streamOf } from "./bytes.ts";
import { hasBody } from "./http1_reply.ts";
import { type Outgoing, upload } from "./request.ts";
import { connectionLost, hold, type Link } from "./wire.ts";

const CANCEL = 8;

function headersOf(received: IncomingHttpHeaders): Headers {
  const headers = new Headers();
  for (const [name, values] of Object.entries(received)) {
    if (!name.startsWith(":")) { for (const value of [values ?? []].flat()) headers.append(name, value); }
  }
  return headers;
}

/** `node:http2` sends each value of a list as a field of its own. */
function fieldsOf(pairs: [string, string][]): Record<string, string[]> {
  const fields: Record<string, string[]> = {};
  for (const [name, value] of pairs) {
    fields[name] = [...fields[name] ?? [], value];
  }
  return fields;
}

/** One connection that carries many requests. */
export class Http2Session {
  readonly #link: Link;
  readonly #session: ClientHttp2Session;
  /** How many requests are under way. */
  active = 0;

  /** `retire` is called when the connection takes no more requests. */
  constructor(link: Link, url: URL, retire: () => void) {
    this.#link = link;
    this.#session = connect(url.origin, { createConnection: () => link.socket });
    this.#session.on("error", retire).on("goaway", retire).on("close", () => {
      retire();
      link.source.destroy();
    });
    // Deno's session does not notice by itself that the connection beneath has ended.
    const cut = () => setImmediate(() => this.#session.destroy(new Error("the server closed the connection")));
    link.source.once("end", cut).once("close", cut);
    hold(link, false);
  }

  /** False as soon as the connection has failed, which is before `retire` is called. */
  get usable(): boolean {
    return !this.#session.destroyed && !this.#session.closed;
  }

  destroy(): void {
    this.#session.destroy();
    this.#link.source.destroy();
  }

  /** `release` is called once, when the exchange is over. */
  async exchange(request: Outgoing, signal: AbortSignal, release: () => void): Promise<Response> {
    const { url, method, headers, body } = request;
    const reader = body instanceof ReadableStream ? body.getReader() : undefined;
    let stream: ClientHttp2Stream | undefined, abort = () => {}, bodyFailure: unknown;
    const explain = (error: unknown) => signal.aborted ? signal.reason : bodyFailure ?? connectionLost(error);
    const finish = () => {
      signal.removeEventListener("abort", abort);
      stream?.close(CANCEL);
      stream?.destroy();
      reader?.cancel().catch(() => {});
      if (--this.active === 0) hold(this.#link, false);
      release();
    };
    if (this.active++ === 0) hold(this.#link, true);
    try {
      signal.throwIfAborted();
      const { host = url.host, ...fields } = Object.fromEntries(headers);
      const pseudo = { ":method": method, ":path": url.pathname + url.search, ":authority": host };
      const opened = stream = this.#session.request({ ...fields, ...fieldsOf(request.identityFields), ...pseudo }, {
        endStream: !body,
      });
      const write = (chunk: Uint8Array) => new Promise<boolean>((done) => opened.write(chunk, (e) => done(!e)));
      if (body instanceof Uint8Array) opened.end(body);
      else if (reader) upload(reader, headers, write).then(() => opened.end(), (e) => opened.destroy(bodyFailure = e));
      const received = await new Promise<IncomingHttpHeaders>((resolve, reject) => {
        signal.addEventListener("abort", abort = reject);
        opened.on("response", resolve).on("error", reject).on("close", reject);
      });
      const init = { status: Number(received[":status"]), headers: headersOf(received) };
      if (!hasBody(method, init.status)) {
        const response = new Response(null, init);
        finish();
        return response;
      }
      const chunks = opened[Symbol.asyncIterator]();
      const next = async () => {
        const { done, value } = await chunks.next();
        if (done && opened.rstCode) throw new Error(`the stream was reset with code ${opened.rstCode}`);
        return done ? undefined : new Uint8Array(value);
      };
      return new Response(streamOf({ next, finish, explain }, signal), init);
    } catch (error) {
      finish();
      throw explain(error);
    }
  }
}
