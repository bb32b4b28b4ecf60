/** One workload on kube-apiserver and on each store, all with TLS and a token. Arguments narrow the stores. */
import { ApiServer, Etcd, writeCertificate } from "../../tests/e2e/support/control_plane.ts";
import { eventually, freePort, output, Program } from "../../tests/e2e/support/program.ts";

const ROUNDS = 3;
const PHASES = ["create", "get", "patch", "delete"] as const;
const WORKLOAD = [
  "run",
  "--no-config",
  "--allow-net=localhost",
  "--allow-read",
  "--allow-env",
  "../shared/conformance/load.ts",
];

type Result = Record<typeof PHASES[number] | "readyMs" | "megabytes", number>;

async function measure(
  url: string,
  token: string,
  caFile: string,
  readyMs: number,
  programs: Program[],
): Promise<Result> {
  const env = { API_URL: url, API_TOKEN: token, API_CA: caFile };
  const report = JSON.parse(await output(Deno.execPath(), [...WORKLOAD, "2000", "32"], { env }));
  let megabytes = 0;
  for (const { pid } of programs) {
    megabytes += Number(/VmRSS:\s*(\d+)/.exec(await output("cat", [`/proc/${pid}/status`]))![1]) / 1024;
  }
  return {
    ...Object.fromEntries(PHASES.map((phase) => [phase, report[phase].perSecond])),
    readyMs,
    megabytes,
  } as Result;
}

async function kubeApiServer(): Promise<Result> {
  await using server = await ApiServer.start();
  return await measure(server.url, server.token, server.caFile, server.readyMs, [server.program, server.etcd.program]);
}

async function kubeTs(kind: string): Promise<Result> {
  const dir = await Deno.makeTempDir(), port = freePort(), url = `https://localhost:${port}`;
  const { certFile, keyFile } = await writeCertificate(dir);
  await Deno.writeTextFile(`${dir}/tokens.csv`, "token-1,admin,1\n");
  using client = Deno.createHttpClient({ caCerts: [await Deno.readTextFile(certFile)] });
  // The `serve` task's own command line, without the task runner around it.
  const [, ...task] = JSON.parse(await Deno.readTextFile("deno.json")).tasks.serve.split(" ");
  const started = performance.now();
  await using etcd = kind === "etcd" ? await Etcd.start() : undefined;
  await using program = new Program(Deno.execPath(), [
    ...kind === "no-rules" ? ["run", "--allow-net=127.0.0.1", "--allow-read", "bench/services/no_rules.ts"] : task,
    ...["--port", String(port), "--store", kind === "memory" ? kind : `${kind}:${etcd?.url ?? `${dir}/db`}`],
    ...["--tls-cert-file", certFile, "--tls-private-key-file", keyFile, "--token-auth-file", `${dir}/tokens.csv`],
  ]);
  await eventually("serve", async () => await (await fetch(`${url}/readyz`, { client })).text() === "ok", {
    intervalMs: 10,
  });
  const result = await measure(url, "token-1", certFile, performance.now() - started, [
    program,
    ...etcd ? [etcd.program] : [],
  ]);
  await Deno.remove(dir, { recursive: true });
  return result;
}

const servers = Deno.args.length ? Deno.args : ["kube-apiserver", "memory", "sqlite", "kv", "etcd", "no-rules"];
const results = new Map(servers.map((name) => [name, [] as Result[]]));
for (let round = 0; round < ROUNDS; round++) {
  for (const [name, all] of results) all.push(await (name === "kube-apiserver" ? kubeApiServer() : kubeTs(name)));
}

const median = (name: string, key: keyof Result) =>
  results.get(name)?.map((r) => r[key]).sort((a, b) => a - b)[ROUNDS >> 1];
console.log(`| Server | Create/s | Get/s | Patch/s | Delete/s | Ready, ms | Memory, MB |\n|${" --- |".repeat(7)}`);
for (const name of servers) {
  const cells = [...PHASES, "readyMs", "megabytes"].map((key, index) => {
    const own = median(name, key as keyof Result)!, peer = median("kube-apiserver", key as keyof Result);
    const ratio = peer && name !== "kube-apiserver"
      ? ` (${(index < PHASES.length ? own / peer : peer / own).toFixed(1)}x)`
      : "";
    return Math.round(own).toLocaleString("en") + ratio;
  });
  console.log(`| ${name} | ${cells.join(" | ")} |`);
}
