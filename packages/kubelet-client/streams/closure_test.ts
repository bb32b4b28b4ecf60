import { assertEquals } from "#assert";
import { KubeletClient } from "../mod.ts";
import { encode, failsWith, rawServer, textOf, upgrade, WEB } from "../testdata/servers.ts";

/** A server that closes each WebSocket at once, with this code and reason. */
function closing(code: number, reason: string) {
  return rawServer(async (peer) => {
    await upgrade(peer, "v4.channel.k8s.io");
    await peer.write(Uint8Array.of(0x88, 2 + reason.length, code >> 8, code & 0xff, ...encode(reason)));
    await peer.conn.read(new Uint8Array(256));
  });
}

Deno.test("an exec that the server closes early fails with the close frame's code and reason", async () => {
  using server = closing(1001, "session\x1bexpired");
  await using client = new KubeletClient();
  const session = await client.at(server.url).exec(WEB, ["sh"]);
  await failsWith("ConnectionLost", () => session.output(), "code 1001: session expired");
});

Deno.test("a forwarded port that the server closes with an error fails with the reason", async () => {
  using server = closing(1011, "backend gone");
  await using client = new KubeletClient();
  const port = await client.at(server.url).portForward(WEB, 80);
  await failsWith("ConnectionLost", () => textOf(port.readable), "code 1011: backend gone");
});

Deno.test("a forwarded port that the server closes normally just ends", async () => {
  using server = closing(1000, "done");
  await using client = new KubeletClient();
  const port = await client.at(server.url).portForward(WEB, 80);
  assertEquals(await textOf(port.readable), "");
});
