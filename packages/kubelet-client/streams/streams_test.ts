import { assert, assertEquals, assertLessOrEqual, assertRejects } from "#assert";
import { KubeletClient, type KubeletClientOptions } from "../mod.ts";
import { ApiServerSimulator, KubeletSimulator, type KubeletSimulatorOptions } from "../testing.ts";
import { decode, encode, failsWith, pause, textOf, until, WEB } from "../testdata/servers.ts";

async function start(options: KubeletSimulatorOptions, clientOptions: KubeletClientOptions = {}) {
  const simulator = new KubeletSimulator({ pods: [{ name: "web" }], ...options });
  const server = await simulator.listen();
  const api = await new ApiServerSimulator({ kubelets: [simulator] }).listen();
  const client = new KubeletClient({ ...clientOptions, apiServer: { url: api.url } });
  const stop = async () => void await Promise.all([client.close(), server.close(), api.close()]);
  return { direct: client.at(server.url), proxied: client.node("node1"), server, [Symbol.asyncDispose]: stop };
}

Deno.test("exec gives both outputs and the exit code, by either route", async () => {
  await using node = await start({
    async exec({ command, stdout, stderr }) {
      if (command[0] === "nope") {
        throw new Error("executable file not found");
      }
      await stdout(command.join("|"));
      await stderr("é");
      return 42;
    },
  });
  for (const kubelet of [node.direct, node.proxied]) {
    const session = await kubelet.exec(WEB, ["a b", "", "c&d"]);
    assertEquals(await session.output(), { exitCode: 42, stdout: "a b||c&d", stderr: "é" });
    assertEquals((await (await kubelet.exec(WEB, ["x"], { stdout: false })).output()).stdout, "");
    await failsWith("ServerError", async () => await (await kubelet.exec(WEB, ["nope"])).exitCode, "not found");
    await failsWith("NotFound", () => kubelet.exec({ ...WEB, pod: "ghost" }, ["x"]), "ghost");
    await assertRejects(() => kubelet.exec(WEB, "ls -l" as never), TypeError, "list");
  }
});

Deno.test("closing stdin is an end of file where the protocol has one", async () => {
  await using node = await start({ exec: async ({ stdin }) => (await textOf(stdin)).length });
  const session = await node.proxied.exec(WEB, ["wc"], { stdin: true });
  await ReadableStream.from([new Uint8Array(100_000)]).pipeTo(session.stdin);
  assertEquals([session.canCloseStdin, await session.exitCode], [true, 100_000]);
  assertEquals((await node.direct.exec(WEB, ["wc"], { stdin: true })).canCloseStdin, false);
  await assertRejects(
    async () => await (await node.direct.exec(WEB, ["wc"])).stdin.getWriter().write(encode("x")),
    TypeError,
  );
});

Deno.test("attach has a terminal that can be resized", async () => {
  await using node = await start({
    exec: (process) =>
      new Promise((resolve) => {
        process.onResize = ({ columns, rows }) =>
          process.stderr(`${columns}x${rows} ${process.command}`).then(() => resolve(0));
      }),
  });
  const session = await node.direct.attach(WEB, { stdin: true, tty: true });
  await session.resize({ columns: 80, rows: 24 });
  assertEquals(await session.output(), { exitCode: 0, stdout: "80x24 ", stderr: "" });
});

Deno.test("unread output holds the process back, and output() stops at its limit", async () => {
  let sent = 0;
  let ended = false;
  await using node = await start({
    async exec({ stdout }) {
      try {
        for (const block = new Uint8Array(32768); sent < 2e8; sent += block.length) {
          await stdout(block);
        }
      } finally {
        ended = true;
      }
      return 0;
    },
  }, { maxResponseBytes: 100_000 });
  const session = await node.direct.exec(WEB, ["yes"]);
  for (let before = -1; before !== sent; await pause(100)) {
    before = sent;
  }
  assertLessOrEqual(sent, 5e7);
  await failsWith("TooLarge", () => session.output());
  await until(() => ended);
});

Deno.test("a session that ends early has no exit code", async () => {
  let hungUp = 0;
  await using node = await start({
    async exec({ stdin }) {
      await textOf(stdin);
      hungUp++;
      return await new Promise<number>(() => {});
    },
  });
  const open = (signal?: AbortSignal) => node.direct.exec(WEB, ["cat"], { stdin: true, signal });
  const controller = new AbortController();
  const [closed, cancelled, aborted, cut] = await Promise.all([open(), open(), open(controller.signal), open()]);
  await closed.close();
  await Promise.all([cancelled.stdout.cancel(), cancelled.stderr.cancel()]);
  controller.abort(new RangeError("enough"));
  await failsWith("Closed", () => closed.exitCode);
  await failsWith("Closed", () => cancelled.exitCode);
  await assertRejects(() => aborted.output(), RangeError);
  await until(() => hungUp === 3);
  await node.server.close();
  await failsWith("ConnectionLost", () => cut.output(), "/exec/default/web/main");
});

Deno.test("a forwarded port carries bytes both ways, and reports a refusal", async () => {
  await using node = await start({ portForward: (_pod, port) => port === 8080 ? new TransformStream() : undefined });
  for (const kubelet of [node.direct, node.proxied]) {
    const port = await kubelet.portForward(WEB, 8080);
    const reader = port.readable.getReader();
    await port.writable.getWriter().write(encode("ping"));
    assertEquals(decode((await reader.read()).value), "ping");
    await port.close();
    assert((await reader.read()).done);
    await failsWith("ServerError", async () => await textOf((await kubelet.portForward(WEB, 81)).readable), "refused");
    await assertRejects(() => kubelet.portForward(WEB, 0), RangeError);
  }
});
