import { KubeConfig } from "@kubernetes/client-node";
import { assert, assertEquals } from "#assert";
import { fromKubeConfig } from "./kubernetes.ts";
import { ApiServerSimulator, KubeletSimulator } from "./testing.ts";
import { failsWith, keyPair, pki, rawServer, serve, tunnelling } from "./testdata/servers.ts";

async function cluster() {
  const simulator = new ApiServerSimulator({ kubelets: [new KubeletSimulator()], token: "t0k" });
  const server = await simulator.listen({ tls: keyPair("loopback") }), dir = await Deno.makeTempDir();
  await Deno.writeTextFile(`${dir}/ca.crt`, pki("ca.crt"));
  const write = (text: string, name = "config") => (Deno.writeTextFileSync(`${dir}/${name}`, text), `${dir}/${name}`);
  return {
    simulator,
    write,
    file: (user: object, more: object = {}) =>
      write([
        "current-context: c",
        "contexts: [{name: c, context: {cluster: k, user: u}}]",
        `clusters: [{name: k, cluster: ${
          JSON.stringify({ "server": server.url, "certificate-authority": "ca.crt", ...more })
        }}]`,
        `users: [{name: u, user: ${JSON.stringify(user)}}]`,
      ].join("\r\n")),
    [Symbol.asyncDispose]: () => server.close().then(() => Deno.remove(dir, { recursive: true })),
  };
}

async function healthy(kubeconfig?: string | KubeConfig, context?: string): Promise<boolean> {
  await using client = await fromKubeConfig({ kubeconfig, context });
  return (await client.node("node1").healthz()).ok;
}

Deno.test("a token, inline CA data, a proxy and a loaded KubeConfig each work", async () => {
  await using lab = await cluster();
  using proxy = rawServer(tunnelling);
  assert(
    await healthy(
      lab.file({ token: "t0k" }, { "certificate-authority": "", "certificate-authority-data": btoa(pki("ca.crt")) }),
    ),
  );
  assert(await healthy(lab.file({ token: "t0k" }, { "proxy-url": proxy.url.replace("//", "//me:pw@") })));
  assert(proxy.heads[0]!.includes(`Basic ${btoa("me:pw")}`));
  const loaded = new KubeConfig();
  loaded.loadFromFile(lab.file({ token: "t0k" }));
  assert(await healthy(loaded));
  await failsWith("TlsFailed", () => healthy(lab.file({ token: "t0k" }, { "tls-server-name": "other" })));
});

Deno.test("a tokenFile is found beside the kubeconfig, and followed as it rotates", async () => {
  await using lab = await cluster();
  await using client = await fromKubeConfig({ kubeconfig: lab.file({ tokenFile: "token" }) });
  for (const token of ["first", "second"]) {
    lab.write(lab.simulator.token = token, "token");
    assertEquals((await client.listNodes()).length, 1);
  }
});

Deno.test("what is missing or malformed is named, and never quoted", async () => {
  await using lab = await cluster();
  await failsWith("BadCredentials", () => healthy(lab.file({}), "prod"), 'no context "prod"; it has c');
  await failsWith("BadCredentials", () => healthy(lab.write("")), "no context is current");
  await failsWith("BadCredentials", () => healthy("/no/such/config"), "cannot read the kubeconfig");
  const error = await failsWith("BadCredentials", () => healthy(lab.write("a: 1\ntoken: s3cret: [")), "line 2");
  assert(!Deno.inspect(error).includes("s3cret"));
});

Deno.test("of the files in $KUBECONFIG the first wins, and missing ones are passed over", async () => {
  await using lab = await cluster();
  const first = lab.write("users: [{name: u, user: {token: t0k}}]", "first"), before = Deno.env.get("KUBECONFIG");
  Deno.env.set("KUBECONFIG", `/no/such:${first}:${lab.file({ token: "stale" })}`);
  try {
    assert(await healthy());
  } finally {
    if (before === undefined) Deno.env.delete("KUBECONFIG");
    else Deno.env.set("KUBECONFIG", before);
  }
});

Deno.test("via direct, kubelets get the user's token, but not the cluster's skipped verification", async () => {
  await using lab = await cluster();
  await using kubelet = await new KubeletSimulator({ token: "t0k" }).listen({ tls: keyPair("named") });
  await using api = serve(() => Response.json(kubelet.node), "loopback");
  const options = { via: "direct", verifyNodeName: true } as const;
  await using trusting = await fromKubeConfig({
    ...options,
    kubeconfig: lab.file({ token: "t0k" }, { server: api.url }),
  });
  assert((await trusting.node("node1").healthz()).ok);
  const skipping = { "server": api.url, "certificate-authority": "", "insecure-skip-tls-verify": true };
  await using careless = await fromKubeConfig({ ...options, kubeconfig: lab.file({ token: "t0k" }, skipping) });
  await failsWith("TlsFailed", () => careless.node("node1").healthz());
});
