import { assertEquals, assertRejects } from "#assert";
import { createTransport } from "../mod.ts";
import { encode, failsWith, rawServer, serve, until } from "../testdata/servers.ts";
import { acceptKey } from "./websocket_frames.ts";

/** Deno's own WebSocket server, echoing. */
function echoServer() {
  const closures: [number, string][] = [];
  const server = serve((request) => {
    if (request.headers.get("x-key") !== "k") {
      return new Response("no key", { status: 403, headers: { why: "key" } });
    }
    const { socket, response } = Deno.upgradeWebSocket(request, { protocol: "b" });
    socket.binaryType = "arraybuffer";
    socket.onmessage = ({ data }) => data === "bye" ? socket.close(4001, "done") : socket.send(data);
    socket.onclose = ({ code, reason }) => closures.push([code, reason]);
    return response;
  });
  return { ...server, closures };
}
const options = { headers: { "x-key": "k" }, protocols: ["a", "b"] };

/** A server that completes the handshake, and then sends these bytes. */
function sending(bytes: number[], accept = acceptKey) {
  return rawServer(async (peer) => {
    const key = /sec-websocket-key: (\S+)/.exec(await peer.head() ?? "")![1]!;
    await peer.write(`HTTP/1.1 101 OK\r\nsec-websocket-accept: ${await accept(key)}\r\n\r\n`);
    await peer.write(Uint8Array.from(bytes));
  });
}

Deno.test("text and binary messages of every length form come back, and the server's close code is given", async () => {
  await using server = echoServer();
  await using transport = createTransport();
  const socket = await transport.webSocket(server.url.replace("http", "ws"), options);
  const messages = [
    "",
    "\ufeffé😀",
    ...[0, 125, 126, 65535, 65536].map((n) => Uint8Array.from({ length: n }, (_, i) => i)),
  ];
  const received = [];
  await socket.send(messages[0]!);
  for await (const message of socket) {
    await socket.send(messages[received.push(message)] ?? "bye");
  }
  assertEquals([socket.protocol, received, await socket.closed], ["b", messages, { code: 4001, reason: "done" }]);
  await failsWith("Closed", () => socket.send("late"));
});

Deno.test("closing, leaving the loop and aborting all reach the server", async () => {
  await using server = echoServer();
  await using transport = createTransport();
  await (await transport.webSocket(server.url, options)).close(4002, "mine");
  await until(() => server.closures.length === 1);
  const left = await transport.webSocket(server.url, options);
  await left.send("x");
  for await (const _ of left) {
    break;
  }
  await until(() => server.closures.length === 2);
  assertEquals(server.closures, [[4002, "mine"], [1000, ""]]);
  const controller = new AbortController();
  const reading = Array.fromAsync(await transport.webSocket(server.url, { ...options, signal: controller.signal }));
  controller.abort(new RangeError("enough"));
  await assertRejects(() => reading, RangeError);
  await until(() => server.closures.length === 3);
});

Deno.test("a refused handshake gives the status, headers and body", async () => {
  await using server = echoServer();
  await using transport = createTransport();
  const { status, response } = await failsWith("UpgradeRefused", () => transport.webSocket(server.url));
  assertEquals([status, response?.headers.get("why"), await response?.text()], [403, "key", "no key"]);
});

Deno.test("fragments are joined around a ping, and a dropped connection is 1006", async () => {
  using server = sending([0x01, 1, 0xc3, 0x8a, 0, 0x80, 2, 0xa9, ...encode("!")]);
  await using transport = createTransport();
  const socket = await transport.webSocket(server.url);
  assertEquals([await Array.fromAsync(socket), (await socket.closed).code], [["é!"], 1006]);
});

Deno.test("a peer that breaks the protocol or the size limit is dropped", async () => {
  await using transport = createTransport();
  for (const bytes of [[0xc1, 0], [0x83, 0], [0x81, 0x80], [0x80, 0], [0x81, 1, 0xff], [0x09, 0], [0x88, 1, 3]]) {
    using server = sending(bytes);
    await failsWith("InvalidResponse", async () => await Array.fromAsync(await transport.webSocket(server.url)));
  }
  using huge = sending([0x82, 127, 0, 0, 1, 0, 0, 0, 0, 0]);
  await failsWith("TooLarge", async () => await Array.fromAsync(await transport.webSocket(huge.url)));
  using wrongKey = sending([], () => Promise.resolve("x"));
  await failsWith("InvalidResponse", () => transport.webSocket(wrongKey.url), "accept key");
});
