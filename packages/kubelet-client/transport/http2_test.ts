import { assertEquals } from "#assert";
import { createTransport } from "../mod.ts";
import { concat } from "./bytes.ts";
import { encode, failsWith, type Peer, pki, rawServer, until } from "../testdata/servers.ts";

const tls = { caData: pki("ca.crt"), alpnProtocols: ["h2"] };
const PREFACE_BYTES = 24;
const HEADERS = 1;

function frame(type: number, flags: number, stream: number, payload: Iterable<number> = []): Uint8Array {
  const bytes = [...payload];
  return Uint8Array.of(0, 0, bytes.length, type, flags, 0, 0, 0, stream, ...bytes);
}

const status200 = (stream: number) => frame(HEADERS, 4, stream, [0x88]);
const data = (stream: number, text: string, isLast: boolean) => frame(0, Number(isLast), stream, encode(text));
const goaway = (lastStream: number, code = 0) => frame(7, 0, 0, [0, 0, 0, lastStream, 0, 0, 0, code]);

/** An HTTP/2 server whose frames are scripted. `answer` is called for each request. */
function http2Server(answer: (peer: Peer, stream: number, connection: number) => Promise<void>) {
  return rawServer(async (peer, connection) => {
    await peer.write(frame(4, 0, 0));
    let bytes = new Uint8Array();
    let offset = PREFACE_BYTES;
    for await (const chunk of peer.conn.readable) {
      bytes = concat([bytes, chunk]);
      while (offset + 9 <= bytes.length) {
        if (bytes[offset + 3] === HEADERS) {
          await answer(peer, bytes[offset + 8]!, connection);
        }
        offset += 9 + bytes[offset + 2]!;
      }
    }
  }, { certificate: "loopback", alpnProtocols: ["h2"] });
}

Deno.test("HTTP/2: after a call times out on a forgotten connection, the next makes a new one", async () => {
  using server = http2Server(async (peer, stream, connection) => {
    const isForgotten = connection === 0 && stream > 1;
    if (!isForgotten) {
      await peer.write(concat([status200(stream), data(stream, `from ${connection}`, true)]));
    }
  });
  await using transport = createTransport({ tls });
  assertEquals(await (await transport.fetch(server.url)).text(), "from 0");
  await failsWith("Timeout", () => transport.fetch(server.url, { timeoutMs: 20 }));
  assertEquals(await (await transport.fetch(server.url)).text(), "from 1");
  await until(() => server.open.size === 1);
});

Deno.test("HTTP/2: a reply that a GOAWAY interrupts is whole, even if it is read after the connection ends", async () => {
  using server = http2Server(async (peer, stream) => {
    await peer.write(concat([status200(stream), data(stream, "a", false), goaway(stream), data(stream, "b", true)]));
    await peer.conn.closeWrite();
  });
  await using transport = createTransport({ tls });
  const response = await transport.fetch(server.url);
  await until(() => server.open.size === 0);
  assertEquals(await response.text(), "ab");
  assertEquals(await (await transport.fetch(server.url)).text(), "ab");
});

Deno.test("HTTP/2: a GET that a GOAWAY turns away is sent on a new connection", async () => {
  using server = http2Server(async (peer, stream, connection) => {
    await peer.write(stream === 1 ? concat([status200(1), data(1, `from ${connection}`, true)]) : goaway(1));
  });
  await using transport = createTransport({ tls });
  assertEquals(await (await transport.fetch(server.url)).text(), "from 0");
  assertEquals(await (await transport.fetch(server.url)).text(), "from 1");
});

const unfinished: [string, Uint8Array][] = [
  ["a graceful GOAWAY", goaway(1)],
  ["a GOAWAY with an error", goaway(1, 2)],
  ["a reset", frame(3, 0, 1, [0, 0, 0, 8])],
];
for (const [title, ending] of unfinished) {
  Deno.test(`HTTP/2: a reply that is left unfinished after ${title} is an error`, async () => {
    using server = http2Server(async (peer) => {
      await peer.write(concat([status200(1), data(1, "a", false), ending]));
      await peer.conn.closeWrite();
    });
    await using transport = createTransport({ tls });
    await failsWith("ConnectionLost", async () => await (await transport.fetch(server.url)).text());
  });
}
