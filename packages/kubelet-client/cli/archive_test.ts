import { assertEquals, assertRejects, assertStringIncludes } from "#assert";
import { Header, type HeaderData } from "tar";
import { encode } from "../testdata/servers.ts";
import { pack, unpackFile, unpackFolder } from "./archive.ts";
import { parsePlace } from "./cp.ts";

/** An archive of any entries, as a container's own `tar` could write it. Each file holds `new`. */
function archiveOf(entries: HeaderData[], length?: number): ReadableStream<Uint8Array> {
  const blocks = entries.flatMap(({ type = "File", ...entry }) => {
    const header = new Header({ mode: 0o644, size: type === "File" ? 3 : 0, type, ...entry });
    header.encode();
    return [new Uint8Array(header.block!), ...type === "File" ? [encode("new".padEnd(512, "\0"))] : []];
  });
  return new Blob([...blocks, new Uint8Array(1024)] as BlobPart[]).slice(0, length).stream();
}

/** A folder with the destination `in`, beside the file `out/secret` that must stay as it is. */
async function scratch() {
  const root = await Deno.makeTempDir();
  await Deno.mkdir(`${root}/in`);
  await Deno.mkdir(`${root}/out`);
  await Deno.writeTextFile(`${root}/out/secret`, "old");
  return { root, [Symbol.asyncDispose]: () => Deno.remove(root, { recursive: true }) };
}

const namesIn = (folder: string) => [...Deno.readDirSync(folder)].map(({ name }) => name).sort();

const escapes: Record<string, (root: string) => HeaderData[]> = {
  "a path with ..": () => [{ path: "../out/secret" }, { path: "a/../../stray" }],
  "an absolute path": (root) => [{ path: `${root}/out/secret` }],
  "a link of its own": () => [{ path: "a", type: "SymbolicLink", linkpath: "../out" }, { path: "a/secret" }],
  "a hard link": () => [{ path: "a", type: "Link", linkpath: "../out/secret" }, { path: "a" }],
  "a link to a folder that was there": () => [{ path: "to-folder/secret" }],
  "a link to a file that was there": () => [{ path: "to-file" }],
  "a hard link through a link that was there": () => [{ path: "a", type: "Link", linkpath: "to-folder/secret" }],
};
for (const [name, entries] of Object.entries(escapes)) {
  Deno.test(`unpackFolder() writes nothing outside through ${name}`, async () => {
    await using lab = await scratch();
    await Deno.symlink("../out", `${lab.root}/in/to-folder`);
    await Deno.symlink("../out/secret", `${lab.root}/in/to-file`);
    await unpackFolder(archiveOf([...entries(lab.root), { path: "fine" }]), `${lab.root}/in`);
    const secret = `${lab.root}/out/secret`;
    assertEquals([namesIn(lab.root), namesIn(`${lab.root}/out`)], [["in", "out"], ["secret"]]);
    assertEquals([await Deno.readTextFile(secret), (await Deno.stat(secret)).nlink], ["old", 1]);
    assertEquals(await Deno.readTextFile(`${lab.root}/in/fine`), "new");
  });
}

Deno.test("unpackFolder() reports what it leaves out, and drops owners and set-user-ID bits", async () => {
  await using lab = await scratch();
  const { skipped, failures } = await unpackFolder(
    archiveOf([
      { path: "link", type: "SymbolicLink", linkpath: "tool" },
      { path: "../stray" },
      { path: "tool", mode: 0o4700, uid: 1234 },
    ]),
    `${lab.root}/in`,
  );
  const { mode, uid } = await Deno.stat(`${lab.root}/in/tool`);
  assertEquals([skipped, failures.length, mode! & 0o7777, uid], [["link"], 1, 0o700, Deno.uid()]);
  assertStringIncludes(failures[0]!, "../stray");
});

Deno.test("unpackFile() ignores the archive's names, and every file after the first", async () => {
  await using lab = await scratch();
  await unpackFile(archiveOf([{ path: "../out/secret" }, { path: "second" }]), `${lab.root}/in/copy`);
  assertEquals([namesIn(`${lab.root}/in`), await Deno.readTextFile(`${lab.root}/out/secret`)], [["copy"], "old"]);
});

Deno.test("an archive that is cut short is a failure", async () => {
  await using lab = await scratch();
  await assertRejects(() => unpackFolder(archiveOf([{ path: "a" }], 513), `${lab.root}/in`), Error, "Truncated");
  await assertRejects(() => unpackFile(archiveOf([{ path: "a" }], 513), `${lab.root}/in/b`), Error, "Truncated");
});

Deno.test("a download that breaks within a file fails with its own error", async () => {
  await using lab = await scratch();
  async function* broken() {
    yield* archiveOf([{ path: "a" }], 513);
    throw new Error("the connection was lost");
  }
  await assertRejects(() => unpackFolder(broken(), `${lab.root}/in`), Error, "was lost");
  await assertRejects(() => unpackFile(broken(), `${lab.root}/in/b`), Error, "was lost");
});

Deno.test("unpackFile() fails if the destination cannot be written", async () => {
  await using lab = await scratch();
  await assertRejects(() => unpackFile(archiveOf([{ path: "a" }]), `${lab.root}/none/b`), Error, "none/b");
});

Deno.test("pack() gives a folder or a file its new name", async () => {
  await using lab = await scratch();
  await unpackFolder(await pack(`${lab.root}/out`, "folder"), `${lab.root}/in`);
  await unpackFolder(await pack(`${lab.root}/out/secret`, "file"), `${lab.root}/in`);
  assertEquals([namesIn(`${lab.root}/in`), namesIn(`${lab.root}/in/folder`)], [["file", "folder"], ["secret"]]);
});

Deno.test("pack() puts a hard-linked file's content under its first name, every time", async () => {
  await using lab = await scratch();
  for (const name of ["a", "b", "c", "d", "e"]) {
    await Deno.link(`${lab.root}/out/secret`, `${lab.root}/out/${name}`);
  }
  for (let round = 0; round < 10; round++) {
    const { failures } = await unpackFolder(await pack(`${lab.root}/out`, `${round}`), `${lab.root}/in`);
    assertEquals([failures, (await Deno.stat(`${lab.root}/in/${round}/a`)).nlink], [[], 6]);
  }
});

Deno.test("parsePlace() tells a pod's path from a local one", () => {
  assertEquals(parsePlace("shop/web:/a:b"), { pod: "shop/web", path: "/a:b" });
  for (const path of ["file", "./a:b", "/a:b", "C:\\a"]) {
    assertEquals(parsePlace(path), { path });
  }
});
