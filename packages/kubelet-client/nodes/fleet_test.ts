import { assert, assertEquals, assertRejects } from "#assert";
import { isTimeout, KubeletClient } from "../mod.ts";
import { pause, rawServer, reply, until } from "../testdata/servers.ts";

const names = (count: number) => Array.from({ length: count }, (_, i) => `n${i}`);

Deno.test("every node gets one result, with no more calls at once than allowed", async () => {
  let running = 0;
  let most = 0;
  const call = async ({ node }: { node: string }) => {
    most = Math.max(most, ++running);
    await pause(1);
    running--;
    if (node === "n3") {
      throw new Error("odd one");
    }
    return node;
  };
  const results = await Array.fromAsync(new KubeletClient().fleet(names(40), call, { concurrency: 5 }));
  assertEquals([most, results.map((it) => it.node).sort()], [5, names(40).sort()]);
  assertEquals(results.flatMap((it) => it.ok ? [] : [[it.node, it.error.message]]), [["n3", "odd one"]]);
});

Deno.test("results come as they arrive, and a reader that waits holds new calls back", async () => {
  let started = 0;
  const call = ({ node }: { node: string }) => {
    started++;
    return node === "n0" ? new Promise(() => {}) : node;
  };
  const results = new KubeletClient().fleet(names(100), call, { concurrency: 3 });
  assertEquals((await results.next()).value?.node, "n1");
  await pause(10);
  assertEquals(started, 3);
  await results.return();
});

Deno.test("a timeout, leaving the loop and aborting each end the calls under way", async () => {
  using server = rawServer(async (peer) => {
    while ((await peer.head())?.includes("/quick/")) {
      await peer.write(reply("ok", 200, "connection: close\r\n"));
    }
    await peer.head();
  });
  await using client = new KubeletClient({ apiServer: { url: server.url, tls: { alpnProtocols: [] } } });
  const [slow] = await Array.fromAsync(client.fleet(["slow"], (kubelet) => kubelet.healthz(), { timeoutMs: 30 }));
  assert(!slow!.ok && isTimeout(slow!.error) && slow!.error.message.includes('node "slow"'));
  for await (const result of client.fleet(["slow", "quick"], (kubelet) => kubelet.healthz())) {
    assertEquals(result.node, "quick");
    break;
  }
  const aborted = client.fleet(["slow"], (kubelet) => kubelet.healthz(), { signal: AbortSignal.timeout(20) });
  await assertRejects(() => aborted.next(), DOMException);
  await until(() => server.open.size === 0);
});

Deno.test("a bad name fails its own node only, and bad options fail the loop", async () => {
  const client = new KubeletClient({ apiServer: { url: "http://127.0.0.1" } });
  const results = await Array.fromAsync(client.fleet(["../x", "n"], () => 1));
  assertEquals(results.map((it) => it.ok), [false, true]);
  await assertRejects(() => client.fleet(["n"], () => 1, { concurrency: 0 }).next(), RangeError);
  await assertRejects(() => client.fleet("node1", () => 1).next(), TypeError);
});
