import { Buffer } from "node:buffer";
import { assertEquals } from "#assert";
import { kubeconfigText, scratchFolder } from "../testdata/kubeconfig.ts";
import { failsWith } from "../testdata/servers.ts";
import { loadKubeconfig } from "./load.ts";
import { selectContext } from "./select.ts";

const CLUSTER = { server: "https://api.test" };

const select = async (kubeconfig: string, context?: string) =>
  selectContext(await loadKubeconfig({ kubeconfig, context }));

Deno.test("paths start at the kubeconfig's folder, and a bare command does not", async () => {
  using folder = scratchFolder();
  const user = { "client-certificate": "a", "client-key": "/b", "tokenFile": "sub/../c", "exec": { command: "./d" } };
  const selection = await select(
    folder.write("config", kubeconfigText({ ...CLUSTER, "certificate-authority": "e" }, user)),
  );
  assertEquals(selection.cluster["certificate-authority"], `${folder.dir}/e`);
  assertEquals(selection.user, {
    "client-certificate": `${folder.dir}/a`,
    "client-key": "/b",
    "tokenFile": `${folder.dir}/c`,
    "exec": { command: `${folder.dir}/d` },
  });
  const bare = await select(folder.write("config", kubeconfigText(CLUSTER, { exec: { command: "aws" } })));
  assertEquals(bare.user.exec?.command, "aws");
});

for (const encoding of ["utf8", "utf16le"] as const) {
  Deno.test(`a kubeconfig in ${encoding} with a byte order mark is read`, async () => {
    using folder = scratchFolder();
    const bytes = Buffer.from(`\ufeff${kubeconfigText(CLUSTER, { as: "zoë" })}`, encoding);
    assertEquals((await select(folder.write("config", bytes))).user, { as: "zoë" });
  });
}

Deno.test("of several files the first wins each entry and the current context, and missing ones are skipped", async () => {
  using folder = scratchFolder();
  const first = folder.write("first", "users: [{name: u, user: {token: first}}]");
  const second = folder.write("second", kubeconfigText(CLUSTER, { token: "second", as: "root" }));
  const third = folder.write("third", "current-context: other");
  const { user, file } = selectContext(
    await loadKubeconfig({}, { KUBECONFIG: `/no/such::${first}:${second}:${third}` }),
  );
  assertEquals([user, file], [{ token: "first" }, first]);
});

Deno.test("without $KUBECONFIG the file in the home folder is read", async () => {
  using folder = scratchFolder();
  Deno.mkdirSync(`${folder.dir}/.kube`);
  folder.write(".kube/config", "current-context: home");
  assertEquals((await loadKubeconfig({}, { HOME: folder.dir })).currentContext, "home");
});

Deno.test("in a pod, the service account stands in for a kubeconfig that chooses no context", async () => {
  using folder = scratchFolder();
  const pod = { KUBERNETES_SERVICE_HOST: "::1", KUBERNETES_SERVICE_PORT: "443", POD_NAMESPACE: "shop" };
  const { cluster, namespace } = selectContext(await loadKubeconfig({}, { ...pod, KUBECONFIG: folder.write("a", "") }));
  assertEquals([cluster.server, namespace], ["https://[::1]:443", "shop"]);
  const chosen = await loadKubeconfig({}, { ...pod, KUBECONFIG: folder.write("b", "current-context: mine") });
  assertEquals(chosen.currentContext, "mine");
});

Deno.test("a missing kubeconfig is named", async () => {
  await failsWith("BadCredentials", () => select("/no/such/config"), "cannot read the kubeconfig");
  await failsWith("BadCredentials", () => loadKubeconfig({}, { KUBECONFIG: "/no/such" }), "$KUBECONFIG (/no/such)");
});

const incomplete: [string, string, string?][] = [
  ["no context is current", ""],
  ['no context "prod"; it has c', kubeconfigText(CLUSTER, {}), "prod"],
  ['no cluster "k" with a server', kubeconfigText({}, {})],
  ['no user "gone"', kubeconfigText(CLUSTER, {}, { user: "gone" })],
  ['config": it is not valid YAML at line 2', "a: 1\ntoken: s3cret: ["],
];
for (const [message, text, context] of incomplete) {
  Deno.test(`what a kubeconfig lacks is named: ${message}`, async () => {
    using folder = scratchFolder();
    await failsWith("BadCredentials", () => select(folder.write("config", text), context), message);
  });
}
