import { assert, assertEquals, assertLessOrEqual, assertRejects, assertStringIncludes } from "#assert";
import * as fc from "fast-check";
import { createTransport, httpConnectDialer, type TlsOptions } from "../mod.ts";
import {
  answering,
  CLOSED_PORT,
  decode,
  encode,
  failsWith,
  pause,
  pki,
  rawServer,
  reply,
  serve,
  tunnelling,
  until,
} from "../testdata/servers.ts";

const caData = pki("ca.crt");
const CHUNKED = "HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n";
const stacks: [string, string | undefined, TlsOptions][] = [
  ["HTTP", undefined, {}],
  ["HTTPS", "loopback", { caData }],
  ["HTTP/2", "loopback", { caData, alpnProtocols: ["h2", "http/1.1"] }],
];

for (const [stack, certificate, tls] of stacks) {
  Deno.test(`${stack}: bodies stream both ways at once`, async () => {
    await using server = serve(
      (request) => new Response(request.body, { headers: { m: request.method } }),
      certificate,
    );
    await using transport = createTransport({ tls });
    const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>();
    const writer = writable.getWriter();
    writer.write(encode("one"));
    const response = await transport.fetch(new Request(server.url, { method: "PATCH", body: readable }));
    const reader = response.body!.getReader();
    assertEquals([response.headers.get("m"), decode((await reader.read()).value)], ["PATCH", "one"]);
    await writer.write(encode("two"));
    assertEquals(decode((await reader.read()).value), "two");
    await writer.close();
    assert((await reader.read()).done);
    assertEquals(await (await transport.fetch(server.url, { method: "POST", body: "é" })).text(), "é");
  });

  Deno.test(`${stack}: redirects, encodings, cookies and empty replies pass untouched`, async () => {
    const headers = [["location", "/x"], ["content-encoding", "gzip"], ["set-cookie", "a=1"], ["set-cookie", "b=2"]];
    await using server = serve(
      ({ method }) =>
        method === "DELETE" ? new Response(null, { status: 204 }) : new Response("raw", { status: 302, headers }),
      certificate,
    );
    await using transport = createTransport({ tls });
    const response = await transport.fetch(server.url);
    assertEquals([response.status, await response.text(), response.headers.getSetCookie()], [302, "raw", [
      "a=1",
      "b=2",
    ]]);
    assertEquals((await transport.fetch(server.url, { method: "HEAD" })).body, null);
    assertEquals((await transport.fetch(server.url, { method: "DELETE" })).status, 204);
  });

  Deno.test(`${stack}: abort, cancel and close each end an endless reply at the server`, async () => {
    let cancelled = 0;
    const endless = () => {
      let timer: ReturnType<typeof setInterval>;
      return new ReadableStream({
        start(out) {
          timer = setInterval(() => out.enqueue(encode("x")), 5);
        },
        cancel() {
          clearInterval(timer);
          cancelled++;
        },
      });
    };
    await using server = serve(() => new Response(endless()), certificate);
    const transport = createTransport({ tls });
    const controller = new AbortController();
    const aborted = await transport.fetch(server.url, { signal: controller.signal });
    controller.abort(new RangeError("enough"));
    await assertRejects(() => aborted.text(), RangeError, "enough");
    await until(() => cancelled === 1);
    await (await transport.fetch(server.url)).body!.cancel();
    await until(() => cancelled === 2);
    const open = await transport.fetch(server.url);
    await transport.close();
    await failsWith("Closed", () => open.text());
    await failsWith("Closed", () => transport.fetch(server.url));
    await until(() => cancelled === 3);
  });

  Deno.test(`${stack}: a connection that is cut fails its reply, and the next call makes another`, async () => {
    const unfinished = () => new ReadableStream({ start: (out) => out.enqueue(encode("x")) });
    await using server = serve(() => new Response(unfinished()), certificate);
    using proxy = rawServer(tunnelling);
    await using transport = createTransport({ tls, dial: httpConnectDialer({ url: proxy.url }) });
    for (const readerWaits of [true, false, true]) {
      const reader = (await transport.fetch(server.url)).body!.getReader();
      await reader.read();
      await Promise.all([...proxy.open].map((conn) => conn.closeWrite().catch(() => {})));
      if (!readerWaits) {
        await pause(30);
      }
      await failsWith("ConnectionLost", () => reader.read());
    }
  });

  Deno.test(`${stack}: a reader that stops holds the server back`, async () => {
    let sent = 0;
    const block = new Uint8Array(65536);
    const flood = new ReadableStream({
      pull(out) {
        sent += block.length;
        if (sent > 2e8) {
          out.close();
        } else {
          out.enqueue(block);
        }
      },
    });
    await using server = serve(() => new Response(flood), certificate);
    await using transport = createTransport({ tls });
    const reader = (await transport.fetch(server.url)).body!.getReader();
    for (let before = -1; before !== sent; await pause(100)) {
      before = sent;
    }
    assertLessOrEqual(sent, 5e7);
    for (let read = 0, target = sent + 1e6; read < target;) {
      read += (await reader.read()).value!.length;
    }
  });
}

Deno.test("connections are reused, up to the idle limit", async () => {
  using server = rawServer(answering(reply("ok")));
  await using transport = createTransport({ maxIdleConnections: 2 });
  const get = async () => await (await transport.fetch(server.url)).text();
  for (let i = 0; i < 5; i++) {
    assertEquals(await get(), "ok");
  }
  assertEquals(server.connections, 1);
  await Promise.all([get(), get(), get(), get()]);
  await until(() => server.connections === 4 && server.open.size === 2);
});

Deno.test("a reused connection that dies unanswered is retried for GET, and never for POST", async () => {
  using server = rawServer(async (peer) => {
    await peer.head();
    await peer.write(reply("ok"));
    await peer.head();
  });
  await using transport = createTransport();
  for (let i = 0; i < 2; i++) {
    assertEquals(await (await transport.fetch(server.url)).text(), "ok");
  }
  await failsWith("ConnectionLost", () => transport.fetch(server.url, { method: "POST" }));
  assertEquals(server.heads.map((head) => head.split(" ")[0]), ["GET", "GET", "GET", "POST"]);
});

Deno.test("bytes after a reply are never taken for the next reply", async () => {
  using server = rawServer(answering(reply("mine") + reply("forged")));
  await using transport = createTransport();
  for (let i = 0; i < 2; i++) {
    assertEquals(await (await transport.fetch(server.url)).text(), "mine");
  }
});

Deno.test("a reply reads the same however it is cut into packets", async () => {
  const text = `HTTP/1.1 103 Early\r\n\r\n${CHUNKED}3;x=y\r\nabc\r\nA\r\n\r\n34567890\r\n0\r\ntrailer: 1\r\n\r\n`;
  await fc.assert(
    fc.asyncProperty(fc.array(fc.nat(text.length), { maxLength: 30 }), async (cuts) => {
      const ends = [...cuts.sort((a, b) => a - b), text.length];
      const readable = ReadableStream.from(
        ends.map((end, i) => encode(text.slice(ends[i - 1] ?? 0, end))).filter((it) => it.length),
      );
      await using transport = createTransport({
        dial: () => Promise.resolve({ readable, writable: new WritableStream() }),
      });
      assertEquals(await (await transport.fetch("http://127.0.0.1")).text(), "abc\r\n34567890");
    }),
    { seed: 1, numRuns: 50 },
  );
});

Deno.test("broken replies are errors, not short bodies", async () => {
  const cases = [
    ["SSH-2.0-OpenSSH\r\n", "InvalidResponse"],
    ["HTTP/1.1 200 OK\r\nno colon\r\n\r\n", "InvalidResponse"],
    ["HTTP/1.1 200 OK\r\ncontent-length: 1\r\ncontent-length: 2\r\n\r\nab", "InvalidResponse"],
    ["HTTP/1.1 101 Switching\r\n\r\n", "InvalidResponse"],
    [`${CHUNKED}zz\r\n`, "InvalidResponse"],
    [`${CHUNKED}1\r\nab\r\n`, "InvalidResponse"],
    [`${CHUNKED}1\r\na\r\n`, "ConnectionLost"],
    ["HTTP/1.1 200 OK\r\ncontent-length: 9\r\n\r\nshort", "ConnectionLost"],
    [`HTTP/1.1 200 OK\r\nx: ${"y".repeat(99_000)}\r\n\r\n`, "TooLarge"],
  ] as const;
  using server = rawServer(async (peer, index) => await peer.head() && await peer.write(cases[index]![0]));
  await using transport = createTransport();
  for (const [, reason] of cases) {
    await failsWith(reason, async () => await (await transport.fetch(server.url)).text());
  }
});

Deno.test("a reply may end with its connection", async () => {
  using server = rawServer(async (peer) => await peer.head() && await peer.write("HTTP/1.0 200 OK\n\nold"));
  await using transport = createTransport();
  assertEquals(await (await transport.fetch(server.url)).text(), "old");
});

Deno.test("a request cannot smuggle another", async () => {
  using server = rawServer(answering(reply("ok")));
  await using transport = createTransport();
  await assertRejects(() => transport.fetch(server.url, { method: "GET / HTTP/1.1\r\n" }), TypeError);
  await assertRejects(() => transport.fetch(server.url, { headers: { a: "b\r\nc: d" } }), TypeError);
  await transport.fetch(server.url, {
    headers: { "host": "web", "transfer-encoding": "chunked", "content-length": "5" },
  });
  assertEquals(server.heads, ["GET / HTTP/1.1\r\nhost: web\r\n\r\n"]);
  const long = { method: "PUT", headers: { "content-length": "1" }, body: ReadableStream.from([encode("too long")]) };
  await assertRejects(() => transport.fetch(server.url, long), TypeError, "Content-Length");
});

Deno.test("silence is a timeout, and a refused or hanging dial is unreachable", async () => {
  using server = rawServer(async (peer) => await peer.head() && await peer.head());
  await using transport = createTransport();
  await failsWith("Timeout", () => transport.fetch(server.url, { timeoutMs: 30 }), "30 ms");
  await until(() => server.open.size === 0);
  const error = await failsWith("Unreachable", () => transport.fetch(`http://127.0.0.1:${CLOSED_PORT}`));
  assertStringIncludes(error.message, "ECONNREFUSED");
  await using hanging = createTransport({ connectTimeoutMs: 10, dial: () => new Promise(() => {}) });
  await failsWith("Unreachable", () => hanging.fetch(server.url), "no answer in 10 ms");
});
