import { assertEquals } from "#assert";
import { createTransport } from "../mod.ts";
import { answering, failsWith, rawServer } from "../testdata/servers.ts";

async function read(fields: string) {
  using server = rawServer(answering(`HTTP/1.1 200 OK\r\n${fields}\r\n\r\nok`));
  await using transport = createTransport();
  const response = await transport.fetch(server.url);
  return [Object.fromEntries(response.headers), await response.text()];
}

Deno.test("a folded header is joined with spaces", async () => {
  const fields = "note: one \r\n  two\r\n\tthree: 3\r\ncontent-length:\r\n 2";
  assertEquals(await read(fields), [{ "note": "one two three: 3", "content-length": "2" }, "ok"]);
});

Deno.test("a fold with no header before it is refused", async () => {
  await failsWith("InvalidResponse", () => read(" note: one\r\ncontent-length: 2"));
});

Deno.test("a Content-Length that is repeated with one value counts once", async () => {
  assertEquals(await read("content-length: 2\r\nContent-Length:  2"), [{ "content-length": "2" }, "ok"]);
});

Deno.test("a Content-Length that is repeated with another value is refused", async () => {
  await failsWith("InvalidResponse", () => read("content-length: 2\r\ncontent-length: 22"));
});
