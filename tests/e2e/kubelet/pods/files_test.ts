/** `cp`, `exec` and `port-forward` by name. */
import { assertEquals, assertStringIncludes } from "#assert";
import { randomBytes } from "node:crypto";
import { eventually, output, Program } from "../../support/program.ts";
import { DIR, env, kubectl, NODE } from "../cluster.ts";
import { apply, attempt, awaitReady, COMMAND, container, ours, pod } from "./support.ts";

const DIRECT = ["--direct", "--ca", env("KUBELET_CA"), "--server-name", NODE];
const inPod = (script: string) => kubectl("exec", "web", "--", "sh", "-c", script);
const scratch = () => Deno.makeTempDir({ dir: DIR });

/** Each entry's name, each file's checksum, and which can be run. */
const INVENTORY =
  "export LC_ALL=C; find . | sort; find . -type f -exec sha256sum {} + | sort; find . -type f -perm -100";
const inventory = (folder: string) => output("busybox", ["sh", "-c", `cd "$0"; ${INVENTORY}`, folder]);

const source = await scratch();
await Deno.mkdir(`${source}/empty`);
await Deno.mkdir(`${source}/${"long-".repeat(30)}`);
await Deno.writeFile(`${source}/${"long-".repeat(30)}/large.bin`, randomBytes(5 << 20));
await Deno.writeFile(`${source}/-every byte é`, Uint8Array.from({ length: 256 }, (_, i) => i));
await Deno.writeFile(`${source}/@nothing`, new Uint8Array());
await Deno.writeTextFile(`${source}/run.sh`, "#!/bin/sh\r\n", { mode: 0o755 });
await Deno.link(`${source}/-every byte é`, `${source}/hard link`);

for (const [route, flags] of Object.entries({ "the API server": [], "the kubelet": DIRECT })) {
  Deno.test(`cp round-trips a folder with binary files through ${route}`, async () => {
    const remote = `/scratch/copy-${flags.length}`;
    const back = `${await scratch()}/back`;
    assertEquals(await attempt("cp", source, `web:${remote}`, ...flags), { code: 0, stdout: "", stderr: "" });
    assertEquals(await inPod(`cd ${remote}; ${INVENTORY}`), await inventory(source));
    assertEquals(await attempt("cp", `default/web:${remote}`, back, ...flags), { code: 0, stdout: "", stderr: "" });
    assertEquals(await inventory(back), await inventory(source));
  });
}

Deno.test("cp puts files and folders where kubectl cp does", async () => {
  const local = await scratch();
  await Deno.mkdir(`${local}/folder`);
  await Deno.writeTextFile(`${local}/folder/file`, "text");
  const results = [];
  for (const [name, copy] of Object.entries({ ours, kubectl })) {
    const remote = `/scratch/${name}`;
    const back = await scratch();
    await inPod(`mkdir -p ${remote}/exists`);
    await copy("cp", `${local}/folder`, `web:${remote}/exists`);
    await copy("cp", `${local}/folder`, `web:${remote}/renamed`);
    await copy("cp", `${local}/folder/file`, `web:${remote}/exists`);
    await copy("cp", `${local}/folder/file`, `web:${remote}/single`);
    await copy("cp", `web:${remote}`, back);
    await copy("cp", `web:${remote}/single`, `${back}/fetched`);
    results.push(await inventory(back));
  }
  assertStringIncludes(results[0]!, "./exists/folder/file");
  assertEquals(results[0], results[1]);
});

Deno.test("cp skips a container's symbolic links, and says so", async () => {
  const back = await scratch();
  await inPod("mkdir /scratch/links; cd /scratch/links; ln -s /etc out; echo kept >file");
  const { code, stderr } = await attempt("cp", "web:/scratch/links", back);
  assertEquals([code, [...Deno.readDirSync(back)].map(({ name }) => name)], [0, ["file"]]);
  assertStringIncludes(stderr, "skipped ./out");
});

Deno.test("cp names the cause of a failure, and leaves the destination as it was", async () => {
  const kept = `${await scratch()}/kept`;
  await Deno.writeTextFile(kept, "old");
  const failures = [
    ["web:/missing", kept, "No such file"],
    ["web:/www/index.html", `${kept}/below`, "not a directory"],
    [`${kept}-missing`, "web:/scratch", "no such file"],
    [source, "web:/missing/folder", "No such file"],
    [kept, "web:/missing/", "no folder /missing/"],
  ];
  for (const [from = "", to = "", cause = ""] of failures) {
    const { code, stderr } = await attempt("cp", from, to);
    assertEquals(code, 1);
    assertStringIncludes(stderr.toLowerCase(), cause.toLowerCase());
  }
  assertEquals(await Deno.readTextFile(kept), "old");
});

Deno.test("exec and port-forward find the pod of a Service or a Deployment", async () => {
  const labels = { app: "site" };
  const ports = [{ name: "http", containerPort: 8080 }];
  const { spec } = pod("site", { containers: [container("main", "httpd -f -p 8080 -h /www", { ports })] });
  await apply("site", pod("site-1", spec, { labels }), {
    apiVersion: "v1",
    kind: "Service",
    metadata: { name: "web" },
    spec: { selector: labels, ports: [{ port: 80, targetPort: "http" }] },
  }, {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: { name: "web" },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  });
  await awaitReady("site", "site-1");
  assertEquals(await ours("exec", "deploy/web", "-n", "site", "--", "hostname"), "site-1\n");
  await using forwarder = new Program("deno", [...COMMAND, "port-forward", "svc/web", ":80", "-n", "site"]);
  const address = await eventually("the port", () => /from (\S+)/.exec(forwarder.output)?.[1]);
  assertEquals(await (await fetch(`http://${address}/`)).text(), "ok\n");
});
