/** The time to import each package in a new process, with a warm cache. */
import { output } from "../../tests/e2e/support/program.ts";
import { median, ratioRow } from "./measure.ts";

async function importMs(specifier: string): Promise<number> {
  // The name is an argument so that Deno cannot load the module before the clock starts.
  const input =
    "const start = performance.now(); await import(Deno.args[0]); console.log(`${performance.now() - start}`);";
  const args = ["run", "--quiet", "--cached-only", "--allow-env", "--allow-read", "--allow-sys", "-", specifier];
  return Number(await output(Deno.execPath(), args, { input }));
}

const ours: number[] = [];
const peer: number[] = [];
for (let i = 0; i < 8; i++) {
  ours.push(await importMs("@kube-ts/kubelet-client"));
  peer.push(await importMs("@kubernetes/client-node"));
}
ratioRow("Import", median(ours.slice(1)), median(peer.slice(1)));
