/** The CPU that a merged follow spends on each line, beside stern. */
import { assertEquals } from "#assert";
import { apply, awaitReady, COMMAND, container, pod } from "../../tests/e2e/kubelet/pods/support.ts";
import { output } from "../../tests/e2e/support/program.ts";
import { median, row } from "./measure.ts";

const PODS = ["a", "b", "c", "d"];
const TIMEOUT_MS = 90_000;
const FIRST_LINE_MS = 10_000;
const RUNS = Number(Deno.env.get("RUNS") ?? 3);
/** In a burst each pod writes as fast as it can. At a steady pace it waits after each line. */
const LOADS = {
  "in a burst": { lines: Number(Deno.env.get("LINES_PER_POD") ?? 25_000), pause: "" },
  "at a steady pace": { lines: Number(Deno.env.get("LINES_PER_POD") ?? 25_000) / 10, pause: "usleep 2000;" },
};
const TEXT = "level=info msg=handled method=GET path=/api/v1/items status=200 duration=12ms";

const CONTENDERS: Record<string, (namespace: string) => [string, string[]]> = {
  ours: (namespace) => {
    const flags = ["-n", namespace, "-l", "app=bench", "--all-containers", "--prefix", "-f", "--tail=-1"];
    return [Deno.execPath(), [...COMMAND, "logs", ...flags]];
  },
  stern: (namespace) => ["stern", ["-n", namespace, "-l", "app=bench", "--color", "never"]],
};

/** The time that all the threads of a process have spent on a CPU. */
async function cpuMicroseconds(pid: number): Promise<number> {
  const threads = await output("sh", ["-c", `cat /proc/${pid}/task/*/schedstat`]);
  return threads.trim().split("\n").reduce((sum, line) => sum + parseInt(line), 0) / 1000;
}

/**
 * Follows fresh pods, lets them write once every stream is open, and checks that each line arrives in its turn. Gives
 * `undefined` if the contender prints nothing at all.
 */
async function microsecondsPerLine(contender: string, namespace: string, lines: number, pause: string) {
  const script = `echo 0 ready; until [ -e /tmp/go ]; do usleep 50000; done
    i=0; while [ $i -lt ${lines} ]; do i=$((i+1)); echo "$i ${TEXT}"; ${pause} done; sleep 9999`;
  const spec = { containers: [container("main", script)] };
  await apply(namespace, ...PODS.map((name) => pod(name, spec, { labels: { app: "bench" } })));
  await awaitReady(namespace, ...PODS);
  const [program, args] = CONTENDERS[contender]!(namespace);
  const child = new Deno.Command(program, { args, stdin: "null", stdout: "piped", stderr: "null" }).spawn();
  let giveUp = setTimeout(() => child.kill("SIGKILL"), FIRST_LINE_MS);
  const next = new Map<string, number>();
  let received = 0;
  let before = 0;
  let started: Promise<unknown> | undefined;
  let rest = "";
  for await (const chunk of child.stdout.pipeThrough(new TextDecoderStream()).values({ preventCancel: true })) {
    const parts = (rest + chunk).split("\n");
    rest = parts.pop() ?? "";
    for (const line of parts) {
      const [, source = "", number] = /^(.*?) (\d+) /.exec(line) ?? [];
      assertEquals(Number(number), next.get(source) ?? 0, line);
      next.set(source, Number(number) + 1);
      received++;
    }
    if (!started && received === PODS.length) {
      clearTimeout(giveUp);
      giveUp = setTimeout(() => child.kill("SIGKILL"), TIMEOUT_MS);
      before = await cpuMicroseconds(child.pid);
      started = Promise.all(
        PODS.map((name) => output("kubectl", ["exec", "-n", namespace, name, "--", "touch", "/tmp/go"])),
      );
    }
    if (received === PODS.length * (lines + 1)) {
      break;
    }
  }
  clearTimeout(giveUp);
  if (received === 0) {
    await Promise.all([child.status, output("kubectl", ["delete", "pods", "--all", "-n", namespace])]);
    return undefined;
  }
  assertEquals(received, PODS.length * (lines + 1), `${contender} printed only ${received} lines`);
  const spent = await cpuMicroseconds(child.pid) - before;
  child.kill("SIGKILL");
  await Promise.all([started, child.status, output("kubectl", ["delete", "pods", "--all", "-n", namespace])]);
  return spent / (PODS.length * lines);
}

let round = 0;

/** stern now and then starts and prints nothing, so it gets three tries. Our command gets one. */
async function measure(contender: string, lines: number, pause: string): Promise<number> {
  const tries = contender === "stern" ? 3 : 1;
  for (let attempt = 0; attempt < tries; attempt++) {
    const cost = await microsecondsPerLine(contender, `follow-${round++}`, lines, pause);
    if (cost !== undefined) {
      return cost;
    }
    console.error(`${contender} printed nothing within ${FIRST_LINE_MS} ms`);
  }
  throw new Error(`Cannot measure ${contender}: it printed nothing`);
}

for (const [load, { lines, pause }] of Object.entries(LOADS)) {
  const ours: number[] = [];
  const stern: number[] = [];
  for (let run = 0; run < RUNS; run++) {
    ours.push(await measure("ours", lines, pause));
    stern.push(await measure("stern", lines, pause));
  }
  const ratio = median(ours) / median(stern);
  const [mine = "", peer = ""] = [ours, stern].map((values) => `${median(values).toFixed(1)} µs`);
  row(`CPU per followed line, ${load}`, mine, peer, `${ratio.toFixed(2)}x its CPU`);
}
