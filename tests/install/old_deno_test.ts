import { join } from "node:path";
import { assertEquals, assertExists } from "#assert";
import { run } from "../../scripts/release/run.ts";
import { scratch } from "../../scripts/release/testdata/scratch.ts";
import { readPackages } from "../../scripts/release/workspace.ts";
import { cloneInto } from "./checkout.ts";
import { environment, isolated, RUNTIMES } from "./runtimes.ts";

const TEST = [
  ..."test --doc --parallel --no-check --unstable-kv --preload ./tests/install/old_deno_exceptions.ts".split(" "),
  ..."--allow-net=127.0.0.1,localhost,[::1] --allow-read --allow-write --allow-env --allow-sys --allow-run".split(" "),
];

/** How importing `@kubernetes/client-node` fails on Deno 2.5. Each file that does so counts as one failed test. */
const NO_CLIENT_NODE = "The requested module 'node:buffer' does not provide an export named 'File'";

Deno.test("Deno 2.5: the packages' own tests pass, but for those that need client-node", async (t) => {
  using dir = scratch();
  const options = { cwd: await cloneInto(dir.root), env: environment("Deno 2.5", join(dir.root, "cache")) };
  await run(RUNTIMES["Deno 2.5"], ["install"], options);
  for (const { id } of readPackages()) {
    await t.step(id, async () => {
      const printed = await isolated("Deno 2.5", [...TEST, `packages/${id}`], options).catch(String);
      const failed = /^ *(?:ok|FAILED) \| [1-9]\d* passed[^|]*\| (\d+) failed/m.exec(printed)?.[1];
      const report = printed.slice(Math.max(0, printed.indexOf(" ERRORS "))).replace(/^/gm, "  ");
      assertExists(failed, report);
      assertEquals(Number(failed), printed.split(`error: SyntaxError: ${NO_CLIENT_NODE}`).length - 1, report);
    });
  }
});
