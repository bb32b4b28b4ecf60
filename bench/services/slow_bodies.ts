/** The memory that a server takes for requests which declare 3 MB and send one byte. Arguments name the servers. */
import { setTimeout as sleep } from "node:timers/promises";
import { megabytesOf, PEER, type Server, startServer } from "./servers.ts";

const REQUESTS = 100;
const SETTLE_MS = 2000;

async function startRequest({ url, token, caFile }: Server): Promise<Deno.Conn> {
  const caCerts = [await Deno.readTextFile(caFile)];
  const connection = await Deno.connectTls({ hostname: "127.0.0.1", port: Number(new URL(url).port), caCerts });
  const head = [
    "POST /api/v1/namespaces/default/services HTTP/1.1",
    "Host: localhost",
    `Authorization: Bearer ${token}`,
    "Content-Type: application/json",
    "Content-Length: 3000000",
  ];
  await connection.write(new TextEncoder().encode(`${head.join("\r\n")}\r\n\r\n{`));
  return connection;
}

console.log(`\n| Server | Memory before, MB | With ${REQUESTS} slow bodies, MB |\n| --- | --- | --- |`);
for (const name of Deno.args.length ? Deno.args : [PEER, "sqlite"]) {
  await using server = await startServer(name);
  const before = await megabytesOf(server, "VmRSS");
  const connections = await Promise.all(Array.from({ length: REQUESTS }, () => startRequest(server)));
  await sleep(SETTLE_MS);
  const after = await megabytesOf(server, "VmRSS");
  console.log(`| ${name} | ${before.toFixed(0)} | ${after.toFixed(0)} |`);
  for (const connection of connections) {
    connection.close();
  }
}
