/** Import time and memory in a new process, beside the Azure SDKs. Usage: imports.ts PEERS_DENO_JSON */
import { fileURLToPath } from "node:url";

const ROUNDS = 7;
const peers = Deno.args[0]!;
const workspace = fileURLToPath(import.meta.resolve("../../deno.json"));
const subjects = [
  {
    label: "`@kube-ts/azure-cloud`",
    config: workspace,
    modules: [import.meta.resolve("../../packages/azure-cloud/mod.ts")],
  },
  { label: "`@azure/identity` alone", config: peers, modules: ["@azure/identity"] },
  {
    label: "`@azure/identity` and the three ARM SDKs",
    config: peers,
    modules: ["@azure/identity", "@azure/arm-compute", "@azure/arm-network", "@azure/arm-storage"],
  },
  { label: "an empty program", config: peers, modules: [] },
];

/** The whole process is timed, so that loading the module graph counts. */
async function measure(config: string, script: string): Promise<{ ms: number; mib: number }> {
  const args = [
    "run",
    "--quiet",
    "--cached-only",
    "--allow-env",
    "--allow-sys",
    "--allow-read",
    "--config",
    config,
    script,
  ];
  const start = performance.now();
  const { success, stdout, stderr } = await new Deno.Command(Deno.execPath(), { args }).output();
  const ms = performance.now() - start;
  if (!success) {
    throw new Error(new TextDecoder().decode(stderr));
  }
  return { ms, mib: Number(new TextDecoder().decode(stdout)) / 2 ** 20 };
}

const dir = await Deno.makeTempDir();
const runs = subjects.map(() => [] as { ms: number; mib: number }[]);
for (const [index, { modules }] of subjects.entries()) {
  const imports = modules.map((name) => `import ${JSON.stringify(name)};\n`).join("");
  await Deno.writeTextFile(`${dir}/${index}.js`, `${imports}console.log(String(Deno.memoryUsage().rss));`);
}
for (let round = 0; round <= ROUNDS; round++) {
  for (const [index, { config }] of subjects.entries()) {
    const run = await measure(config, `${dir}/${index}.js`);
    if (round > 0) {
      runs[index]!.push(run);
    } // The first round fills Deno's caches.
  }
}
await Deno.remove(dir, { recursive: true });

const median = (index: number, field: "ms" | "mib") =>
  runs[index]!.map((run) => run[field]).sort((a, b) => a - b)[ROUNDS >> 1]!;
const cost = (index: number, field: "ms" | "mib") => median(index, field) - median(subjects.length - 1, field);
console.log("| Import | Time (ms) | Memory (MiB) | Time against the SDKs |\n| --- | ---: | ---: | ---: |");
for (const [index, { label }] of subjects.slice(0, -1).entries()) {
  const cells = [
    cost(index, "ms").toFixed(0),
    cost(index, "mib").toFixed(0),
    (cost(index, "ms") / cost(2, "ms")).toFixed(2),
  ];
  console.log(`| ${label} | ${cells.join(" | ")} |`);
}
