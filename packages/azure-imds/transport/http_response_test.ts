import { assertEquals, assertRejects } from "#assert";
import * as fc from "fast-check";
import { readResponse } from "./http_response.ts";

/** Reads `text` as if it arrived `step` bytes at a time. */
async function read(text: string, step = Infinity) {
  const bytes = new TextEncoder().encode(text);
  async function* packets() {
    for (let at = 0; at < bytes.length; at += step) {
      yield bytes.subarray(at, at + step);
    }
  }
  const response = await readResponse(packets(), () => {});
  return { status: response.status, note: response.headers.get("note"), body: await response.text() };
}

const size = (text: string) => new TextEncoder().encode(text).length;

Deno.test("readResponse reads each framing, however the packets fall", async () => {
  const pieces = fc.array(fc.string({ unit: fc.constantFrom("a", "é", "0", "\r", "\n"), minLength: 1, maxLength: 20 }));
  await fc.assert(
    fc.asyncProperty(pieces, fc.integer({ min: 1, max: 40 }), async (pieces, step) => {
      const body = pieces.join("");
      const chunks = pieces.map((piece) => `${size(piece).toString(16).toUpperCase()};x=y\r\n${piece}\r\n`).join("");
      const framings = [
        `\r\n${body}`,
        `Content-Length: ${size(body)}\r\n\r\n${body}extra`,
        `Transfer-Encoding: chunked\r\n\r\n${chunks}0\r\n\r\n`,
      ];
      for (const rest of framings) {
        assertEquals(await read(`HTTP/1.1 410 Gone\r\nNote:  a: b \r\n${rest}`, step), {
          status: 410,
          note: "a: b",
          body,
        });
      }
    }),
    { seed: 1, numRuns: 40 },
  );
  assertEquals(await read("HTTP/1.0 204\n\n"), { status: 204, note: null, body: "" });
});

Deno.test("readResponse passes over informational replies and their headers", async () => {
  const early = "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nNote: early\r\n\r\n";
  assertEquals(await read(`${early}HTTP/1.1 200 OK\r\n\r\n{}`), { status: 200, note: null, body: "{}" });
});

Deno.test("readResponse refuses what is cut short, oversized or not HTTP", async () => {
  const ok = "HTTP/1.1 200 OK\r\n";
  const cases = [
    ["", "closed before"],
    [`${ok}Content-Length: 5\r\n\r\nabcd`, "closed before"],
    [`${ok}Transfer-Encoding: chunked\r\n\r\n1\r\na\r\n`, "closed before"],
    ["SSH-2.0-OpenSSH\r\n", "not valid HTTP"],
    [`${ok}no colon\r\n\r\n`, "not valid HTTP"],
    [`${ok}Content-Length: -1\r\n\r\n`, "not valid HTTP"],
    [`${ok}Transfer-Encoding: chunked\r\n\r\n1\r\nab\r\n0\r\n\r\n`, "not valid HTTP"],
    ["HTTP/1.1 101 Switching Protocols\r\n\r\n", "another protocol"],
    ["HTTP/1.1 100 Continue\r\n\r\n".repeat(6), "over 5 informational replies"],
    ["x".repeat(20_000), "line over 16 KiB"],
    [ok + `a: ${"b".repeat(100)}\r\n`.repeat(200), "headers over 16 KiB"],
  ];
  for (const [text, message] of cases) {
    await assertRejects(() => read(text!), Error, message);
  }
});
