import { gzipSync } from "node:zlib";
import { assertEquals, assertRejects } from "#assert";
import { KubeletClient } from "../mod.ts";
import { failsWith, rawServer, textOf, until } from "../testdata/servers.ts";
import { concat } from "./bytes.ts";
import { gunzip } from "./gzip.ts";

const MEMBERS = concat([gzipSync("one "), gzipSync(""), gzipSync("two")]);

function gzipServer(body: Uint8Array) {
  return rawServer(async (peer) => {
    await peer.head();
    await peer.write(`HTTP/1.1 200 OK\r\ncontent-encoding: gzip\r\ncontent-length: ${body.length}\r\n\r\n`);
    await peer.write(body);
  });
}

Deno.test("a gzip body of several members is read whole, wherever it is cut", async () => {
  for (let cut = 1; cut < MEMBERS.length; cut++) {
    const pieces = ReadableStream.from([MEMBERS.subarray(0, cut), MEMBERS.subarray(cut)]);
    assertEquals(await textOf(gunzip(pieces)), "one two", `cut at ${cut}`);
  }
});

Deno.test("a kubelet's gzip reply of several members is read whole", async () => {
  using server = gzipServer(MEMBERS);
  await using client = new KubeletClient();
  assertEquals(await textOf(await client.at(server.url).metricsText()), "one two");
});

Deno.test("a gzip body that is cut short is an error", async () => {
  using server = gzipServer(MEMBERS.subarray(0, -4));
  await using client = new KubeletClient();
  await failsWith("InvalidResponse", async () => await textOf(await client.at(server.url).metricsText()));
});

Deno.test("a failure of the compressed stream reaches the reader", async () => {
  const failing = new ReadableStream<Uint8Array>({ pull: (controller) => controller.error(new RangeError("lost")) });
  await assertRejects(() => textOf(gunzip(failing)), RangeError, "lost");
});

Deno.test("an endless gzip body is read only on demand, and cancelled with its reader", async () => {
  const member = gzipSync(new Uint8Array(1_000_000));
  let pulls = 0;
  let isCancelled = false;
  const endless = new ReadableStream<Uint8Array>({
    pull(controller) {
      pulls++;
      controller.enqueue(member);
    },
    cancel() {
      isCancelled = true;
    },
  }, { highWaterMark: 0 });
  const reader = gunzip(endless).getReader();
  for (let read = 0; read < 5; read++) {
    await reader.read();
  }
  assertEquals(pulls, 1);
  await reader.cancel();
  await until(() => isCancelled);
});
