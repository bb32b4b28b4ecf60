import { assertEquals, assertLessOrEqual } from "#assert";
import { createTransport, KubeletClient } from "../mod.ts";
import { pause, rawServer, until, upgrade, WEB } from "../testdata/servers.ts";

const PING = 0x89;
/** An empty frame from a client is a head and a mask. */
const PING_BYTES = 6;

Deno.test("a silent exec is pinged again and again, so that a balancer keeps it open", async () => {
  const opcodes: number[] = [];
  using server = rawServer(async (peer) => {
    await upgrade(peer, "v4.channel.k8s.io");
    const frame = new Uint8Array(PING_BYTES);
    while (opcodes.length < 3 && await peer.conn.read(frame)) {
      opcodes.push(frame[0]!);
      await peer.write(Uint8Array.of(0x8a, 0));
    }
    await peer.write(Uint8Array.of(0x82, 21, 3, ...new TextEncoder().encode('{"status":"Success"}'), 0x88, 0));
    await peer.conn.readable.pipeTo(new WritableStream());
  });
  await using client = new KubeletClient({ pingIntervalMs: 5 });
  const session = await client.at(server.url).exec(WEB, ["sleep", "60"]);
  assertEquals([await session.exitCode, opcodes], [0, [PING, PING, PING]]);
});

Deno.test("a peer that is being held back is not pinged, since that could cost its unsent output", async () => {
  let received = 0;
  let isSent = false;
  using server = rawServer(async (peer) => {
    await upgrade(peer);
    await peer.write(new Uint8Array(300_000));
    isSent = true;
    for await (const chunk of peer.conn.readable) {
      received += chunk.length;
    }
  });
  await using transport = createTransport({ pingIntervalMs: 2 });
  await transport.webSocket(server.url);
  await until(() => isSent);
  // Pings may go out until the data has arrived. Then they must stop for a whole round.
  let rounds = 0;
  for (let before = -1; before !== received && rounds < 100; rounds++) {
    before = received;
    await pause(30);
  }
  assertLessOrEqual(rounds, 99, "the pings never stopped");
});
