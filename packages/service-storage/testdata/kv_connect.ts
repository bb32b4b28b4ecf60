/** A KV Connect server on loopback, for Deno's own remote client. It keeps its keys in memory. */
import { Buffer } from "node:buffer";
import { BinaryReader, BinaryWriter, WireType } from "@bufbuild/protobuf/wire";

const SET = 1;
const SUCCESS = 1;
const CHECK_FAILURE = 2;

/** The fields of one protobuf message, by number. */
function parse(bytes: Uint8Array) {
  const fields: [number, Uint8Array | number][] = [];
  const reader = new BinaryReader(bytes);
  while (reader.pos < reader.len) {
    const [tag, type] = reader.tag();
    fields.push([tag, type === WireType.Varint ? Number(reader.int64()) : reader.bytes()]);
  }
  const all = (wanted: number) => fields.filter(([tag]) => tag === wanted).map(([, value]) => value);
  const bytesOf = (tag: number) => (all(tag)[0] ?? new Uint8Array()) as Uint8Array;
  return {
    bytes: bytesOf,
    hex: (tag: number) => Buffer.from(bytesOf(tag)).toString("hex"),
    number: (tag: number) => Number(all(tag)[0] ?? 0),
    repeated: (tag: number) => all(tag) as Uint8Array[],
  };
}

function message(...fields: [number, Uint8Array | number][]) {
  const writer = new BinaryWriter();
  for (const [tag, value] of fields) {
    if (typeof value === "number") {
      writer.tag(tag, WireType.Varint).int32(value);
    } else {
      writer.tag(tag, WireType.LengthDelimited).bytes(value);
    }
  }
  return writer.finish();
}

export class KvConnectServer implements AsyncDisposable {
  /** Runs after each commit that was stored. If it gives true, the client gets 502 instead of the reply. */
  losesReply: () => boolean | Promise<boolean> = () => false;
  /** By key in hexadecimal, which sorts as the bytes do. */
  readonly #entries = new Map<string, { versionstamp: string; encoded: Uint8Array }>();
  readonly #server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => this.#answer(request));
  readonly url = `http://127.0.0.1:${this.#server.addr.port}`;
  #version = 0;

  constructor() {
    // Deno's client refuses to connect without one.
    Deno.env.set("DENO_KV_ACCESS_TOKEN", "test-token");
  }

  async #answer(request: Request): Promise<Response> {
    const body = await request.bytes();
    switch (new URL(request.url).pathname) {
      case "/data/snapshot_read":
        return new Response(this.#read(body));
      case "/data/atomic_write":
        return await this.#write(body);
      default:
        return Response.json({
          version: 2,
          databaseId: crypto.randomUUID(),
          endpoints: [{ url: `${this.url}/data`, consistency: "strong" }],
          token: "test-token",
          expiresAt: new Date(Date.now() + 3_600_000),
        });
    }
  }

  #read(body: Uint8Array) {
    const ranges = parse(body).repeated(1).map(parse).map((range): [number, Uint8Array] => {
      const [start, end] = [range.hex(1), range.hex(2)];
      const found = [...this.#entries].filter(([key]) => key >= start && key < end).sort(([a], [b]) => a < b ? -1 : 1);
      const entries = found.slice(0, range.number(3)).map(([, { encoded }]): [number, Uint8Array] => [1, encoded]);
      return [1, message(...entries)];
    });
    return message(...ranges, [4, 1], [8, SUCCESS]);
  }

  async #write(body: Uint8Array) {
    const write = parse(body);
    const checks = write.repeated(1).map(parse);
    if (checks.some((check) => check.hex(2) !== (this.#entries.get(check.hex(1))?.versionstamp ?? ""))) {
      return new Response(message([1, CHECK_FAILURE]));
    }
    this.#version++;
    const versionstamp = this.#version.toString(16).padStart(20, "0");
    const stamp = Buffer.from(versionstamp, "hex");
    for (const mutation of write.repeated(2).map(parse)) {
      if (mutation.number(3) === SET) {
        const value = parse(mutation.bytes(2));
        const encoded = message([1, mutation.bytes(1)], [2, value.bytes(1)], [3, value.number(2)], [4, stamp]);
        this.#entries.set(mutation.hex(1), { versionstamp, encoded });
      } else {
        this.#entries.delete(mutation.hex(1));
      }
    }
    if (await this.losesReply()) {
      return new Response("the reply is lost, as this test intends", { status: 502 });
    }
    return new Response(message([1, SUCCESS], [2, stamp]));
  }

  [Symbol.asyncDispose]() {
    return this.#server.shutdown();
  }
}
