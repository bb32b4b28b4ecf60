/**
 * What idle and stalled watchers cost kube-apiserver and each store. Arguments name the servers to run. IDLE sets the
 * number of idle watchers, and OBSERVE_SECONDS how long each kind is observed.
 */
import { Client, cpuMicroseconds, memoryGrowth, printRow, repeat, sleep } from "./client.ts";
import { PEER, type Server, startServer, STORES } from "./servers.ts";

const IDLE = Number(Deno.env.get("IDLE") ?? 2000);
const SECONDS = Number(Deno.env.get("OBSERVE_SECONDS") ?? 10);
const STALLED = 100;
const WRITES_BEHIND = 100;
const SERVICE_SIZE = 200_000;
const SETTLE_MS = 2000;
const SERVICES = "/api/v1/namespaces/default/services";

/** Gives the share of one core, in percent. */
async function idleWatchers(server: Server, client: Client): Promise<number> {
  const version = await client.call("GET", SERVICES);
  const watches: Response[] = [];
  await repeat(IDLE, async () => {
    watches.push(await client.send("GET", `${SERVICES}?watch=1&allowWatchBookmarks=true&resourceVersion=${version}`));
  });
  await sleep(SETTLE_MS);
  const before = await cpuMicroseconds(server);
  await sleep(SECONDS * 1000);
  const spent = await cpuMicroseconds(server) - before;

  // A watch that had ended would have cost nothing.
  await client.call("POST", SERVICES, { metadata: { name: "probe" }, spec: { ports: [{ port: 80 }] } });
  await Promise.all(watches.map(async ({ body }) => {
    for await (const text of body?.pipeThrough(new TextDecoderStream()) ?? []) {
      if (text.includes('"probe"')) {
        return;
      }
    }
    throw new Error("An idle watch missed the write that followed");
  }));
  return spent / (SECONDS * 1e6) * 100;
}

/** Asks for a watch, reads the start of the reply, and never reads again. */
async function stall(server: Server, version: string): Promise<Deno.Conn> {
  const { hostname, port } = new URL(server.url);
  const caCerts = [await Deno.readTextFile(server.caFile)];
  const connection = await Deno.connectTls({ hostname, port: Number(port), caCerts });
  const request = `GET ${SERVICES}?watch=1&resourceVersion=${version} HTTP/1.1\r\n` +
    `Host: ${hostname}\r\nAuthorization: Bearer ${server.token}\r\n\r\n`;
  await connection.write(new TextEncoder().encode(request));
  const start = new Uint8Array(12);
  await connection.read(start);
  const status = new TextDecoder().decode(start);
  if (status !== "HTTP/1.1 200") {
    throw new Error(`A watch was answered with ${status}`);
  }
  return connection;
}

/** Gives the growth of memory, in MB. */
async function stalledWatchers(server: Server, client: Client): Promise<number> {
  const metadata = { name: "large", annotations: { filler: "x".repeat(SERVICE_SIZE) } };
  const version = await client.call("POST", SERVICES, { metadata, spec: { ports: [{ port: 80 }] } });
  for (let write = 0; write < WRITES_BEHIND; write++) {
    await client.call("PATCH", `${SERVICES}/large`, { metadata: { labels: { write: String(write) } } });
  }
  using connections = new DisposableStack();
  return await memoryGrowth(server, async () => {
    await repeat(STALLED, async () => connections.use(await stall(server, version)));
    await sleep(SECONDS * 1000);
  });
}

async function measure(name: string, work: (server: Server, client: Client) => Promise<number>): Promise<number> {
  await using server = await startServer(name);
  using client = new Client(server);
  return await work(server, client);
}

console.log();
printRow(["Server", `${IDLE} idle watchers, % of a core`, `${STALLED} stalled watchers, MB more`]);
printRow(["---", "---", "---"]);
for (const name of Deno.args.length ? Deno.args : [PEER, ...STORES]) {
  const idle = await measure(name, idleWatchers);
  const stalled = await measure(name, stalledWatchers);
  printRow([name, idle.toFixed(1), stalled.toFixed(0)]);
}
