/** Time per request as a /16 fills, through the handler and without a socket. Arguments narrow the stores. */
import { createHandler, memoryStore, ServiceRegistry, type Store } from "@kube-ts/service-storage";
import { openEtcdStore } from "@kube-ts/service-storage/etcd";
import { openKvStore } from "@kube-ts/service-storage/kv";
import { openSqliteStore } from "@kube-ts/service-storage/sqlite";
import { Etcd } from "../../tests/e2e/support/control_plane.ts";

/** The last is 99% of 65,534. */
const LEVELS = [1000, 10_000, 50_000, 64_879];
const SAMPLE = 320;
const ROUNDS = 7;
const CONCURRENCY = 32;

async function run(from: number, to: number, work: (index: number) => Promise<void>): Promise<number> {
  const started = performance.now();
  let next = from;
  await Promise.all(Array.from({ length: CONCURRENCY }, async () => {
    while (next < to) {
      await work(next++);
    }
  }));
  return (performance.now() - started) * 1000 / (to - from);
}

async function measure(kind: string, store: Store): Promise<void> {
  await using registry = new ServiceRegistry({ store });
  const handler = createHandler(registry);
  async function send(method: string, path: string, body?: object, type = "json") {
    const init = {
      method,
      body: body ? JSON.stringify(body) : null,
      headers: { "content-type": `application/${type}` },
    };
    const response = await handler(new Request(`http://localhost/api/v1/namespaces/load/services${path}`, init));
    const text = await response.text();
    if (!response.ok) {
      throw new Error(text);
    }
  }
  const phases = {
    create: (i: number) =>
      send("POST", "", { metadata: { name: `s${i}` }, spec: { selector: { app: "a" }, ports: [{ port: 80 }] } }),
    get: (i: number) => send("GET", `/s${i}`),
    patch: (i: number) => send("PATCH", `/s${i}`, { metadata: { labels: { touched: "yes" } } }, "merge-patch+json"),
    delete: (i: number) => send("DELETE", `/s${i}`),
  };
  let filled = 0;
  for (const level of LEVELS) {
    await run(filled, level, phases.create);
    filled = level;
    const times = Object.values(phases).map((): number[] => []);
    for (let round = 0; round < ROUNDS; round++) {
      for (const [index, phase] of Object.values(phases).entries()) {
        times[index]!.push(await run(level, level + SAMPLE, phase));
      }
    }
    const medians = times.map((all) => Math.round(all.sort((a, b) => a - b)[ROUNDS >> 1]!));
    console.log(`| ${kind} | ${level.toLocaleString("en")} | ${medians.join(" | ")} |`);
  }
}

async function openLocalStore(kind: string, path: string): Promise<Store> {
  if (kind === "memory") {
    return memoryStore();
  }
  return kind === "sqlite" ? await openSqliteStore(path) : await openKvStore(path);
}

console.log(`\n| Store | Services | Create, µs | Get, µs | Patch, µs | Delete, µs |\n|${" --- |".repeat(6)}`);
for (const kind of Deno.args.length ? Deno.args : ["memory", "sqlite", "kv", "etcd"]) {
  const dir = await Deno.makeTempDir();
  await using etcd = kind === "etcd" ? await Etcd.start() : undefined;
  const store = etcd ? await openEtcdStore(etcd.url) : await openLocalStore(kind, `${dir}/db`);
  await measure(kind, store);
  await Deno.remove(dir, { recursive: true });
}
