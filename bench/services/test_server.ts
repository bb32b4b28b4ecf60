/** How long a test waits for its API server: `/testing` beside kube-apiserver with etcd. The argument is the rounds. */
import { ApiServer } from "../../tests/e2e/support/control_plane.ts";
import { output } from "../../tests/e2e/support/program.ts";
import { median } from "./servers.ts";

const rounds = Number(Deno.args[0] ?? 7);

/** In a fresh process, so that nothing is loaded or compiled yet. */
async function timeTestServer(): Promise<{ firstMs: number; nextMs: number }> {
  const script = `${import.meta.dirname}/test_server_child.ts`;
  return JSON.parse(
    await output(Deno.execPath(), ["run", "--allow-net=127.0.0.1", "--allow-read", "--allow-env", script]),
  );
}

async function timeApiServer(): Promise<number> {
  await using server = await ApiServer.start();
  return server.readyMs;
}

await timeTestServer(); // Fills Deno's cache of compiled modules, as any earlier test run would have.
const real: number[] = [];
const first: number[] = [];
const next: number[] = [];
for (let round = 0; round < rounds; round++) {
  real.push(await timeApiServer());
  const { firstMs, nextMs } = await timeTestServer();
  first.push(firstMs);
  next.push(nextMs);
}

const rows = {
  "kube-apiserver with etcd": real,
  "`/testing`, from its import": first,
  "`/testing`, a second server in the process": next,
};
console.log("\n| Server | Ready, ms | Sooner |\n| --- | --- | --- |");
for (const [name, times] of Object.entries(rows)) {
  console.log(`| ${name} | ${median(times).toFixed(1)} | ${(median(real) / median(times)).toFixed(1)}x |`);
}
