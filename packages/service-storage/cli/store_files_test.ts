import { assertEquals, assertFalse, assertRejects, assertStringIncludes } from "#assert";
import { openSqliteStore } from "../sqlite.ts";
import { run } from "../testdata/command.ts";
import { service, tempDir } from "../testdata/fixtures.ts";
import { write } from "../testdata/store_contract.ts";
import { openToRead, sizeOf } from "./store_files.ts";

function importInto(dir: string, kind = "sqlite") {
  Deno.writeTextFileSync(`${dir}/in.json`, JSON.stringify(service("web")));
  return run("import", `${dir}/in.json`, "--store", `${kind}:${dir}/db`);
}

for (const kind of ["sqlite", "kv"]) {
  Deno.test(`a ${kind} database of 0 bytes opens with a warning`, async () => {
    using dir = tempDir();
    Deno.writeTextFileSync(`${dir.path}/db`, "");
    const { code, said } = await importInto(dir.path, kind);
    assertEquals(code, 0);
    assertStringIncludes(said, `Warning: "${dir.path}/db" has 0 bytes`);
  });
}

Deno.test("a new database opens without a warning", async () => {
  using dir = tempDir();
  assertFalse((await importInto(dir.path)).said.includes("Warning"));
});

Deno.test("the write-ahead log of a database of 0 bytes is kept", async () => {
  using dir = tempDir();
  Deno.writeTextFileSync(`${dir.path}/db`, "");
  Deno.writeTextFileSync(`${dir.path}/db-wal`, "frames");
  const [, kept = ""] = /kept as "(.*)"/.exec((await importInto(dir.path)).said) ?? [];
  assertEquals(Deno.readTextFileSync(kept), "frames");
});

Deno.test("a database that cannot be opened in place is read from a copy, with its log, and the copy goes", async () => {
  using dir = tempDir();
  const path = `${dir.path}/db`;
  await using original = await openSqliteStore(path);
  await original.commit(write("a", "1"));
  let copy = "";
  {
    await using store = await openToRead(path, (opened) => {
      copy = opened;
      return opened === path ? Promise.reject(new Error("unable to open database file")) : openSqliteStore(opened);
    });
    assertEquals((await store.get("a"))?.value, "1");
  }
  assertEquals(await sizeOf(copy), undefined);
});

Deno.test("a database that is refused for another reason is not copied", async () => {
  await assertRejects(() => openToRead("db", () => Promise.reject(new RangeError("it is corrupt"))), RangeError);
});

Deno.test("--etcd-user without a password file is a usage error", async () => {
  const { said } = await run("export", "--store", "etcd:http://127.0.0.1:1", "--etcd-user", "kube");
  assertStringIncludes(said, "must be given together");
});
