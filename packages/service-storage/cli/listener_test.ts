import { assertEquals, assertInstanceOf, assertStringIncludes } from "#assert";
import { setTimeout as sleep } from "node:timers/promises";
import { stoppedClock } from "../testdata/fixtures.ts";
import { listen } from "./listener.ts";

const HOST = "127.0.0.1";
const GET = "GET /livez HTTP/1.1\r\nHost: localhost\r\n\r\n";
const HOUR_MS = 3_600_000;
const PATIENT = { hostname: HOST, port: 0, logger: console, headerTimeoutMs: HOUR_MS, idleTimeoutMs: HOUR_MS };

async function sendRaw(port: number, text: string) {
  const connection = await Deno.connect({ hostname: HOST, port });
  await connection.write(new TextEncoder().encode(text));
  return connection;
}

/** Settles only when the server closes the connection. That is a reset if the server has left bytes unread. */
async function readToEnd(connection: Deno.Conn) {
  using _ = connection;
  const buffer = new Uint8Array(1024);
  let text = "";
  try {
    for (let size = await connection.read(buffer); size !== null; size = await connection.read(buffer)) {
      text += new TextDecoder().decode(buffer.subarray(0, size));
    }
  } catch (error) {
    assertInstanceOf(error, Deno.errors.ConnectionReset);
  }
  return text;
}

const EARLY_REPLY = "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 9999\r\n\r\nx";
const UNFINISHED = {
  "sends nothing": ["headerTimeoutMs", "", ""],
  "sends half of its headers": ["headerTimeoutMs", "GET / HTTP/1.1\r\nHo", ""],
  "sends half of a second request": ["idleTimeoutMs", `${GET}GET / HT`, "HTTP/1.1 200"],
  "is answered before its body comes": ["idleTimeoutMs", EARLY_REPLY, "HTTP/1.1 200"],
} as const;

for (const [name, [timeout, sent, expected]] of Object.entries(UNFINISHED)) {
  Deno.test(`a connection that ${name} is closed after ${timeout}`, async () => {
    const listener = listen({ ...PATIENT, [timeout]: 10 }, () => new Response("ok"));
    const received = await readToEnd(await sendRaw(listener.addr.port, sent));
    assertEquals(received.slice(0, 12), expected);
    await listener.shutdown();
  });
}

Deno.test("a quiet stream is not closed as idle", async () => {
  using clock = stoppedClock();
  const opened = Promise.withResolvers<ReadableStreamDefaultController<Uint8Array>>();
  const options = { ...PATIENT, headerTimeoutMs: 10, idleTimeoutMs: 10 };
  const listener = listen(options, () => new Response(new ReadableStream({ start: opened.resolve })));
  const idle = await sendRaw(listener.addr.port, "");
  const watcher = await sendRaw(listener.addr.port, "GET / HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n");
  const stream = await opened.promise;

  clock.advance(HOUR_MS);
  await readToEnd(idle); // The sweep that closed this connection has looked at the other one too.
  stream.enqueue(new TextEncoder().encode("event"));
  stream.close();
  assertStringIncludes(await readToEnd(watcher), "event\r\n0\r\n");
  await listener.shutdown();
});

Deno.test("a listener for WebSockets carries one", async () => {
  const listener = listen({ ...PATIENT, hasWebSockets: true }, (request) => {
    const { socket, response } = Deno.upgradeWebSocket(request);
    socket.onmessage = () => socket.close(1000, "heard");
    return response;
  });
  const socket = new WebSocket(`ws://${HOST}:${listener.addr.port}`);
  socket.onopen = () => socket.send("hello");
  const { reason } = await new Promise<CloseEvent>((resolve) => socket.onclose = resolve);
  assertEquals(reason, "heard");
  await listener.shutdown();
});

async function readUntil(stream: ReadableStream<BufferSource>, pattern: RegExp) {
  let text = "";
  for await (const chunk of stream.values({ preventCancel: true })) {
    text += new TextDecoder().decode(chunk);
    const match = pattern.exec(text);
    if (match) {
      return match;
    }
  }
  throw new Error(`Expected ${pattern} in: ${text}`);
}

/** Starts `serve` with 128 open files, and opens more connections than that. */
async function floodedServe(...flags: string[]) {
  const script = `${import.meta.dirname}/../cli.ts`;
  const command = [Deno.execPath(), "run", `--allow-net=${HOST}`, "--allow-read", "--allow-env", script];
  const args = ["-c", 'ulimit -n 128 && exec "$@"', "sh", ...command, "--store=memory", "--port=0", ...flags];
  const child = new Deno.Command("sh", { args, stdout: "piped", stderr: "piped" }).spawn();
  const port = Number((await readUntil(child.stdout, /:(\d+) from/))[1]);
  const attempts = await Promise.allSettled(Array.from({ length: 150 }, () => sendRaw(port, "GET / HT")));
  const flood = attempts.filter((attempt) => attempt.status === "fulfilled").map(({ value }) => value);
  await readUntil(child.stderr, /Cannot accept a connection.*Too many open files/);
  const endFlood = () => flood.splice(0).forEach((connection) => connection.close());
  return {
    endFlood,
    readiness: async () => await (await fetch(`http://${HOST}:${port}/readyz`)).text(),
    async [Symbol.asyncDispose]() {
      endFlood();
      child.kill("SIGKILL");
      await Promise.all([child.status, child.stdout.cancel(), child.stderr.cancel()]);
    },
  };
}

Deno.test("serve makes room for a caller while idle connections fill the open-file limit", async () => {
  await using server = await floodedServe();
  assertEquals(await server.readiness(), "ok");
});

Deno.test("serve with a proxy listens again once the connections past the open-file limit have gone", async () => {
  await using server = await floodedServe("--pod-source=kubelet", `--kubelet-url=http://${HOST}:1`);
  server.endFlood();
  let answer = "";
  for (let attempt = 0; attempt < 600 && !answer; attempt++) {
    answer = await server.readiness().catch(() => sleep(50, ""));
  }
  assertEquals(answer, "ok");
});
