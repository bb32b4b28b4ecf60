import { assertEquals, assertStringIncludes } from "#assert";
import { run } from "../../../packages/service-storage/testdata/command.ts";
import { service } from "../../../packages/service-storage/testdata/fixtures.ts";
import { Etcd } from "../support/control_plane.ts";
import { output } from "../support/program.ts";

Deno.test("a dry-run import writes no key to etcd", async () => {
  await using etcd = await Etcd.start();
  const keys = async () =>
    (await output("etcdctl", [`--endpoints=${etcd.url}`, "get", "--prefix", "", "--keys-only"])).trim();
  const file = `${etcd.dir}/in.json`;
  await Deno.writeTextFile(file, JSON.stringify(service("web")));

  assertEquals((await run("import", file, "--store", `etcd:${etcd.url}`, "--dry-run")).code, 0);
  assertEquals(await keys(), "");
  await run("import", file, "--store", `etcd:${etcd.url}`);
  assertStringIncludes(await keys(), "/kube-ts/format");
});
