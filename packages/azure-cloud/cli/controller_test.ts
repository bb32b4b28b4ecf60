import { assertEquals, assertFalse, assertRejects, assertStringIncludes } from "#assert";
import { Buffer } from "node:buffer";
import { run } from "./controller.ts";
import { loadKubeConfig } from "./kubeconfig.ts";
import { listen } from "./service_process.ts";
import { UsageError } from "./usage.ts";

const KUBECONFIG = `current-context: c
contexts: [{ name: c, context: { cluster: k, user: u } }]
clusters: [{ name: k, cluster: { server: "https://127.0.0.1:1", certificate-authority: ca.crt } }]
users:
  - name: u
    user:
      token: hunter2
`;

async function saved(content: string | Uint8Array) {
  const dir = await Deno.makeTempDir();
  await Deno.writeFile(`${dir}/config`, Buffer.from(content));
  return { dir, path: `${dir}/config`, [Symbol.asyncDispose]: () => Deno.remove(dir, { recursive: true }) };
}

Deno.test("azure controller: a wrong flag value is a usage error that names it", async () => {
  const cases = [
    ["--cluster-cidr=10.244.0.0/16, 10.245", '"10.245"'],
    ["--controllers=nodes,cloud-nodes", '"cloud-nodes"'],
    ["--leader-elect-renew-deadline=1m", "2000, 60000 and 15000 ms"],
    ["--resync-period=5", '"5"'],
    ["--port=65536", "--port"],
  ] as const;
  for (const [flag, named] of cases) {
    await assertRejects(() => run([flag]), UsageError, named);
  }
});

Deno.test("azure controller: a port that is taken stops it before it starts", async () => {
  await using file = await saved(KUBECONFIG);
  const server = listen("127.0.0.1", 0, () => Promise.resolve(new Response()));
  const args = [`--kubeconfig=${file.path}`, `--port=${new URL(server.url).port}`];
  await assertRejects(() => run(args), Error, "Choose another with --port");
  await server.close();
});

Deno.test("loadKubeConfig: reads a file as Windows saves it, with paths relative to it", async () => {
  await using file = await saved(Buffer.from(`\ufeff${KUBECONFIG.replaceAll("\n", "\r\n")}`, "utf16le"));
  const kubeConfig = await loadKubeConfig(file.path);
  assertEquals([kubeConfig.getCurrentCluster()?.caFile, kubeConfig.getCurrentUser()?.token], [
    `${file.dir}/ca.crt`,
    "hunter2",
  ]);
});

Deno.test("loadKubeConfig: skips verification only where the file says so", async () => {
  for (const [written, meant] of [["true", true], ["yes", true], ["false", false], ["", false]] as const) {
    await using file = await saved(
      KUBECONFIG.replace("certificate-authority: ca.crt", `insecure-skip-tls-verify: ${written}`),
    );
    assertEquals((await loadKubeConfig(file.path)).getCurrentCluster()?.skipTLSVerify, meant);
  }
});

Deno.test("loadKubeConfig: follows a tokenFile as it rotates", async () => {
  await using file = await saved(KUBECONFIG.replace("token: hunter2", "tokenFile: token"));
  await Deno.writeTextFile(`${file.dir}/ca.crt`, "");
  const kubeConfig = await loadKubeConfig(file.path);
  for (const token of ["first", "second"]) {
    await Deno.writeTextFile(`${file.dir}/token`, `${token}\r\n`);
    const options = { headers: {} };
    await kubeConfig.applyToHTTPSOptions(options);
    assertEquals(options.headers, { Authorization: `Bearer ${token}` });
  }
});

Deno.test("loadKubeConfig: says what is wrong with a file, and quotes none of it", async () => {
  const cases = [
    [`${KUBECONFIG}     bad: [`, "line 8"],
    [KUBECONFIG.replace("current-context: c", "current-context: x"), "names no cluster"],
    ["", "no keys and values"],
  ] as const;
  for (const [text, why] of cases) {
    await using file = await saved(text);
    const { message } = await assertRejects(() => loadKubeConfig(file.path), Error);
    assertStringIncludes(message, why);
    assertFalse(message.includes("hunter2"));
  }
});
