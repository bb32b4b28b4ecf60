/** The time from starting a command to its first output, beside kubectl. */
import { assertMatch } from "#assert";
import { COMMAND } from "../../tests/e2e/kubelet/pods/support.ts";
import { eventually, output } from "../../tests/e2e/support/program.ts";
import { median, NODE, row } from "./measure.ts";

const RUNS = Number(Deno.env.get("RUNS") ?? 15);

/** Runs a program to its end, checks what it printed, and gives the milliseconds until its first byte. */
async function firstOutputMs(program: string, args: string[], expected: RegExp): Promise<number> {
  const start = performance.now();
  const child = new Deno.Command(program, { args, stdin: "null", stdout: "piped" }).spawn();
  let elapsed: number | undefined;
  let text = "";
  for await (const chunk of child.stdout.pipeThrough(new TextDecoderStream())) {
    elapsed ??= performance.now() - start;
    text += chunk;
  }
  await child.status;
  assertMatch(text, expected);
  return elapsed ?? NaN;
}

async function compare(measure: string, ours: string[], theirs: string[], expected: RegExp) {
  const oursMs: number[] = [];
  const theirsMs: number[] = [];
  // The first run of each fills its caches, and is not counted.
  for (let run = 0; run <= RUNS; run++) {
    oursMs.push(await firstOutputMs(Deno.execPath(), [...COMMAND, ...ours], expected));
    theirsMs.push(await firstOutputMs("kubectl", theirs, expected));
  }
  const mine = median(oursMs.slice(1));
  const peer = median(theirsMs.slice(1));
  row(measure, `${mine.toFixed(0)} ms`, `${peer.toFixed(0)} ms`, `${(mine / peer).toFixed(2)}x its time`);
}

const logs = ["logs", "logger", "-c", "tick", "--tail", "10"];
await compare("First output of `logs POD`", logs, logs, /tick \d+/);

// `kubectl top` needs metrics-server, which this cluster lacks. So kubectl fetches the summary that `top pods` reads.
const summary = ["get", "--raw", `/api/v1/nodes/${NODE}/proxy/stats/summary?only_cpu_and_memory=true`];
await eventually("the pods' stats", async () => (await output("kubectl", summary)).includes("logger"));
await compare("First output of `top pods`", ["top", "pods"], summary, /logger/);
