/**
 * One list of many objects, and how other requests fare meanwhile. Arguments name the servers to run, and OBJECTS sets
 * the list's length. The objects are ConfigMaps of about 1 kB, since kube-apiserver is too slow to fill with Services.
 */
import { Client, cpuMicroseconds, memoryGrowth, printRow, repeat, sleep } from "./client.ts";
import { PEER, startServer } from "./servers.ts";

const OBJECTS = Number(Deno.env.get("OBJECTS") ?? 100_000);
const CONFIG_MAPS = "/api/v1/namespaces/default/configmaps";
/** Each object has this character once, and nothing else in a list has it. */
const MARK = "~";

async function countObjects({ body }: Response): Promise<number> {
  const mark = MARK.charCodeAt(0);
  let count = 0;
  for await (const chunk of body ?? []) {
    for (let at = chunk.indexOf(mark); at >= 0; at = chunk.indexOf(mark, at + 1)) {
      count++;
    }
  }
  return count;
}

async function measure(name: string): Promise<number[]> {
  await using server = await startServer(name);
  using client = new Client(server);
  const data = { text: MARK.padEnd(700, "x") };
  await repeat(OBJECTS, (index) => client.call("POST", CONFIG_MAPS, { metadata: { name: `c${index}` }, data }));

  let listMs: number | undefined;
  let slowestGetMs = 0;
  async function list(): Promise<void> {
    const started = performance.now();
    const count = await countObjects(await client.send("GET", CONFIG_MAPS));
    listMs = performance.now() - started;
    if (count !== OBJECTS) {
      throw new Error(`The list had ${count} objects, expected ${OBJECTS}`);
    }
  }
  async function getMeanwhile(): Promise<void> {
    while (listMs === undefined) {
      const started = performance.now();
      await client.call("GET", `${CONFIG_MAPS}/c0`);
      slowestGetMs = Math.max(slowestGetMs, performance.now() - started);
      await sleep(20);
    }
  }
  const cpuBefore = await cpuMicroseconds(server);
  const growth = await memoryGrowth(server, async () => {
    await Promise.all([list(), getMeanwhile()]);
  });
  const cpuMs = (await cpuMicroseconds(server) - cpuBefore) / 1000;
  return [listMs ?? NaN, cpuMs, growth, slowestGetMs];
}

console.log(`\nOne list of ${OBJECTS.toLocaleString("en")} objects.\n`);
printRow(["Server", "Time, ms", "CPU, ms", "MB more", "Slowest get meanwhile, ms"]);
printRow(Array(5).fill("---"));
for (const name of Deno.args.length ? Deno.args : [PEER, "sqlite"]) {
  const figures = await measure(name);
  printRow([name, ...figures.map((figure) => Math.round(figure).toLocaleString("en"))]);
}
