/** The release tools that need more than Deno, tried on a small workspace. */
import { join } from "node:path";
import { assert, assertEquals, assertRejects, assertStringIncludes } from "#assert";
import { compiler, run } from "../../scripts/release/run.ts";
import { currentSnapshots, snapshotProblems } from "../../scripts/release/snapshots.ts";
import { pack } from "../../scripts/release/tarball.ts";
import { scratch, twoPackages } from "../../scripts/release/testdata/scratch.ts";
import { filesUnder, readPackages, ROOT } from "../../scripts/release/workspace.ts";
import { RUNTIMES } from "./runtimes.ts";

Deno.test("actionlint and shellcheck accept the workflows and the scripts that they run", async () => {
  const workflows = filesUnder(join(ROOT, ".github/workflows"), ".yml");
  assertEquals(workflows.length, 3);
  await run("actionlint", workflows, { cwd: ROOT });
  await run("shellcheck", [".ci/run", "scripts/install-tools.sh", "tests/install/run.sh"], { cwd: ROOT });
});

Deno.test("a tarball names its siblings, runs `using` on Node 20, and has relative source maps", async () => {
  using dir = scratch({
    ...twoPackages(),
    "LICENSE": "terms",
    "packages/azure-cloud/mod.ts": 'export { imds } from "@kube-ts/azure-imds"; export * from "./steps.ts";',
    "packages/azure-cloud/steps.ts": `export async function steps(): Promise<string[]> {
      const done: string[] = [];
      await using _ = { async [Symbol.asyncDispose]() { done.push("closed"); } };
      done.push("used");
      return done;
    }`,
  });
  const member = readPackages(dir.root)[0]!;
  await assertRejects(() => pack(member, dir.root, dir.root), Error, "README.md");
  dir.write({ "packages/azure-cloud/README.md": "manual" });
  await run("tar", ["-xzf", await pack(member, dir.root, dir.root)], { cwd: dir.root });
  const cwd = join(dir.root, "package");
  const json = (name: string) => JSON.parse(Deno.readTextFileSync(join(cwd, name)));
  assertEquals(json("package.json").dependencies, { "@kube-ts/azure-imds": "^0.1.0" });
  assertEquals(json("mod.js.map").sources, ["mod.ts"]);
  const script = 'import("./steps.js").then(({ steps }) => steps()).then((done) => console.log(done.join()))';
  assertEquals(await run(RUNTIMES["Node 20"], ["--eval", script], { cwd }), "used,closed\n");
});

Deno.test("a snapshot fails on any change to an export, and on nothing else", async () => {
  const options = "export interface Options { port?: number; host: string }";
  const client = "export class Client { #a = 1; get(name: string, tries: number = 1): string { return name; } }";
  using dir = scratch({
    ...twoPackages(),
    "packages/azure-imds/mod.ts": `export const imds: number = 1; ${options} ${client} export class Pool {}`,
  });
  assertEquals((await snapshotProblems(dir.root)).length, 2);
  dir.write(Object.fromEntries(await currentSnapshots(dir.root)));

  const moved = `/** Now documented. */ ${client.replace("#a = 1;", "").replace("return name", 'return ""')}`;
  dir.write({
    "packages/azure-imds/client.ts": `${moved} export class Pool {} export const internal = 1;`,
    "packages/azure-imds/mod.ts":
      `export { Client, Pool } from "./client.ts"; ${options} export const imds: number = 2;`,
  });
  assertEquals(await snapshotProblems(dir.root), []);

  dir.write({
    "packages/azure-imds/client.ts": `${client.replace(" = 1)", ")")} export class Pool {}`,
    "packages/azure-imds/mod.ts": `export { Client, type Pool } from "./client.ts"; export const imds: string = "";`,
  });
  const [cloud = "", imds = ""] = await snapshotProblems(dir.root);
  assertStringIncludes(cloud, "+ @kube-ts/azure-cloud: const imds: string;");
  assertStringIncludes(imds, "- @kube-ts/azure-imds: interface Options {");
  assertStringIncludes(imds, "- @kube-ts/azure-imds: class Client { get(name: string, tries?: number): string;");
  assertStringIncludes(imds, "+ @kube-ts/azure-imds: class Client { get(name: string, tries: number): string;");
  assertStringIncludes(imds, "+ @kube-ts/azure-imds: /* type only */ class Pool {");
});

Deno.test("the check of built-ins names those that Node 20 lacks, and no other", async () => {
  const lines = ["[1].toSorted();", "Promise.withResolvers();", "new Set([1]).values().toArray();", "Symbol.dispose;"];
  using dir = scratch({ "mod.ts": lines.join("\n") });
  const uses: string[] = JSON.parse(await compiler("newer_builtins.ts", [join(dir.root, "mod.ts")]));
  assertEquals(uses.map((use) => use.split("mod.ts:")[1]), [
    "2 uses withResolvers, which Node 20 lacks",
    "3 uses toArray, which Node 20 lacks",
  ]);
});

/** Runs a copy of `.ci/run` with a `deno` that answers each task by the given `case` branches. */
async function ci(branches: string): Promise<[code: number, lastLine: string]> {
  const fake = "kube-ts-tools/deno/node_modules/.bin/deno";
  using dir = scratch({
    ".ci/run": Deno.readTextFileSync(join(ROOT, ".ci/run")),
    "scripts/install-tools.sh": "",
    [fake]: `#!/bin/sh\ncase $2 in ${branches} esac`,
  });
  await Deno.chmod(join(dir.root, fake), 0o755);
  const options = { args: [".ci/run"], cwd: dir.root, env: { XDG_CACHE_HOME: dir.root } };
  const { code, stdout } = await new Deno.Command("bash", options).output();
  const printed = new TextDecoder().decode(stdout);
  assert(printed.includes("=== demo"), "the last step did not run");
  return [code, printed.trimEnd().split("\n").at(-1)!];
}

Deno.test(".ci/run adds up summaries, goes on after a failure, and hides none", async () => {
  const two = "echo 'ok | 10 passed (3 steps) | 0 failed (1s)'; echo 'ok | 5 passed | 0 failed | 1 ignored (2ms)'";
  assertEquals(await ci(`test) ${two};;`), [0, "22 passed, 0 failed"]);
  assertEquals(await ci(`check) exit 1;; test) ${two}; exit 1;;`), [1, "21 passed, 2 failed"]);
  const failing = "echo 'FAILED | 4 passed (1 step) | 3 failed (2 steps) (1s)'";
  assertEquals(await ci(`test) ${failing}; exit 1;; test:e2e) ${failing};;`), [1, "14 passed, 6 failed"]);
});
