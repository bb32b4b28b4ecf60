import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import type { TLSSocket } from "node:tls";
import { assert, assertEquals, assertRejects, assertStringIncludes } from "#assert";
import { execCredential, kubeconfigText, scratchFolder, selectionOf, shellPlugin } from "../testdata/kubeconfig.ts";
import {
  answering,
  failsWith,
  keyPair,
  pki,
  pkiPath,
  rawServer,
  reply,
  serve,
  tunnelling,
} from "../testdata/servers.ts";
import { KubeletSimulator } from "../testing.ts";
import { connect as connectWithAccess, type ConnectOptions, connectWithKubeconfig } from "./connect.ts";
import { cachedLogin } from "./login.ts";

const CA = { "certificate-authority": pkiPath("ca.crt") };
const CERTIFICATE = { "client-certificate": pkiPath("client.crt"), "client-key": pkiPath("client.key") };
const NO_NODES = '{"items": []}';
const BROKEN_PLUGIN = shellPlugin("exit 1");

async function connect(cluster: object, user: object, options: ConnectOptions = {}, context = {}) {
  using folder = scratchFolder();
  const kubeconfig = folder.write("config", kubeconfigText({ ...CA, ...cluster }, user, context));
  return await connectWithKubeconfig({ ...options, kubeconfig });
}

/** The lines of a request's head that say who is calling, and what encoding it accepts. */
async function fieldsSent(user: object, cluster = {}, options: ConnectOptions = {}, secure = true) {
  using server = rawServer(answering(reply(NO_NODES)), secure ? { certificate: "loopback" } : {});
  await using client = await connect({ server: server.url, ...cluster }, user, options);
  await client.listNodes();
  return server.heads[0]!.split("\r\n").filter((line) => /^(authorization|impersonate|accept-encoding)/.test(line));
}

const GZIP = "accept-encoding: gzip";
const precedence: [string, object, string[]][] = [
  ["a token, and not the plugin", { token: "t", exec: BROKEN_PLUGIN }, ["authorization: Bearer t"]],
  ["a token whose file is missing", { token: "t", tokenFile: "/no/such" }, ["authorization: Bearer t"]],
  ["a certificate, and not the plugin", { ...CERTIFICATE, exec: BROKEN_PLUGIN }, []],
  ["a certificate and a password", { ...CERTIFICATE, username: "é", password: "b" }, ["authorization: Basic w6k6Yg=="]],
  ["a key without a certificate", { "client-key": "/no/such" }, []],
  [
    "each part of an impersonation on its own line",
    { "as": "zoë", "as-uid": "7", "as-groups": ["a,b", "c"], "as-user-extra": { "x.test/(y)": ["z"] } },
    [
      "impersonate-user: zo\xc3\xab",
      "impersonate-uid: 7",
      "impersonate-group: a,b",
      "impersonate-group: c",
      "impersonate-extra-x.test%2f%28y%29: z",
    ],
  ],
];
for (const [title, user, fields] of precedence) {
  Deno.test(`a kubeconfig's user sends ${title}`, async () => {
    assertEquals(await fieldsSent(user), [GZIP, ...fields]);
  });
}

Deno.test("a tokenFile wins over a token", async () => {
  using folder = scratchFolder();
  const fields = await fieldsSent({ token: "inline", tokenFile: folder.write("token", "saved\n") });
  assertEquals(fields, [GZIP, "authorization: Bearer saved"]);
});

Deno.test("the impersonate option wins over the kubeconfig", async () => {
  const fields = await fieldsSent({ "as": "a", "as-groups": ["g"] }, {}, { impersonate: { user: "b" } });
  assertEquals(fields, [GZIP, "impersonate-user: b"]);
});

Deno.test("disable-compression asks for no encoding", async () => {
  assertEquals(await fieldsSent({}, { "disable-compression": true }), []);
});

Deno.test("a plain HTTP server gets no credentials, unless that is allowed", async () => {
  assertEquals(await fieldsSent({ token: "t" }, {}, {}, false), [GZIP]);
  assertEquals(await fieldsSent({ token: "t" }, {}, { allowTokenOverHttp: true }, false), [
    GZIP,
    "authorization: Bearer t",
  ]);
});

Deno.test("proxy-url carries the calls to the API server", async () => {
  using proxy = rawServer(tunnelling);
  await fieldsSent({}, { "proxy-url": proxy.url });
  assertEquals(proxy.heads.length, 1);
});

Deno.test("HTTPS_PROXY carries the calls of a cluster that names no proxy", async () => {
  await using server = serve(() => new Response(NO_NODES), "named");
  using proxy = rawServer(tunnelling);
  using folder = scratchFolder();
  const kubeconfig = folder.write("config", kubeconfigText({ ...CA, server: `https://node1:${server.port}` }, {}));
  await using client = await connectWithKubeconfig({ kubeconfig }, { HTTPS_PROXY: proxy.url });
  await client.listNodes();
  assertStringIncludes(proxy.heads[0]!, "CONNECT node1:");
});

Deno.test("the context's namespace is the client's, unless the options give one", async () => {
  for (const [namespace, expected] of [[undefined, "shop"], ["mine", "mine"]]) {
    await using client = await connect({ server: "api.test:8080" }, {}, { namespace }, { namespace: "shop" });
    assertEquals(client.namespace, expected);
  }
});

const unusableClusters: [string, object][] = [
  ["both a CA and insecure-skip-tls-verify", { "server": "https://api.test", "insecure-skip-tls-verify": true }],
  ["is not an https:// or http:// URL", { server: "tcp://api.test" }],
  ["holds a user name or password", { server: "https://me:pw@api.test" }],
];
for (const [message, cluster] of unusableClusters) {
  Deno.test(`a cluster is refused: ${message}`, async () => {
    await failsWith("BadCredentials", () => connect(cluster, {}), message);
  });
}

Deno.test("the API server's certificate must hold tls-server-name, and not only as its common name", async () => {
  await using server = serve(() => new Response(NO_NODES), "common-name");
  await using client = await connect({
    "server": server.url,
    "tls-server-name": "common-name",
    "certificate-authority": pkiPath("common-name.crt"),
  }, {});
  const error = await failsWith("TlsFailed", () => client.listNodes(), 'not for "common-name"');
  assertStringIncludes(error.message, "tls-server-name in the kubeconfig");
});

Deno.test("a plugin whose token is refused before it expires runs again, once for all calls", async () => {
  using folder = scratchFolder();
  let accepted = "Bearer 1";
  await using server = serve(
    ({ headers }) => new Response(NO_NODES, { status: headers.get("authorization") === accepted ? 200 : 401 }),
    "loopback",
  );
  const output = execCredential({ token: "%d", expirationTimestamp: "2120-01-01T00:00:00Z" });
  const exec = shellPlugin('echo >>"$0"; printf "$1" $(wc -l <"$0")', `${folder.dir}/runs`, output);
  await using client = await connect({ server: server.url }, { exec });
  await client.listNodes();
  accepted = "Bearer 2";
  await Promise.all([client.listNodes(), client.listNodes(), client.listNodes()]);
  assertEquals(folder.read("runs"), "\n\n");
});

Deno.test("a plugin whose client certificate is refused runs again, and the new one gets a new connection", async () => {
  using folder = scratchFolder();
  const seen: unknown[] = [];
  const options = { ...keyPair("loopback"), ca: pki("ca.crt"), requestCert: true, rejectUnauthorized: false };
  const server = createServer(options, ({ socket }, out) => {
    seen.push((socket as TLSSocket).getPeerCertificate().subject.CN);
    // With its length known, the 401 leaves the connection open for reuse.
    out.writeHead(seen.at(-1) === "admin" ? 200 : 401, { "content-length": NO_NODES.length }).end(NO_NODES);
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const issue = (name: string) =>
    folder.write(
      "output",
      execCredential({ clientCertificateData: pki(`${name}.crt`), clientKeyData: pki(`${name}.key`) }),
    );
  try {
    const url = `https://127.0.0.1:${(server.address() as AddressInfo).port}`;
    await using client = await connect({ server: url }, { exec: shellPlugin('cat "$0"', issue("named")) });
    issue("client");
    await client.listNodes();
    assertEquals(seen, ["node1", "admin"]);
  } finally {
    server.close();
  }
});

Deno.test("a login that takes too long is a timeout, and is aborted", async () => {
  const signals: AbortSignal[] = [];
  const login = cachedLogin((signal) => {
    signals.push(signal);
    return new Promise(() => {});
  });
  const selection = selectionOf({}, { server: "https://api.test" });
  await failsWith("Timeout", () => connectWithAccess({ selection, login }, { timeoutMs: 20 }), "credentials");
  assertEquals(signals.map((signal) => signal.aborted), [true]);
});

Deno.test("via direct, kubelets get the user's token, but not the cluster's skipped verification", async () => {
  await using kubelet = await new KubeletSimulator({ token: "t0k" }).listen({ tls: keyPair("named") });
  await using api = serve(() => Response.json(kubelet.node), "loopback");
  const options = { via: "direct", verifyNodeName: true } as const;
  const user = { exec: shellPlugin('echo "$0"', execCredential({ token: "t0k" })) };
  await using trusting = await connect({ server: api.url }, user, options);
  assert((await trusting.node("node1").healthz()).ok);
  const skipping = { "server": api.url, "certificate-authority": "", "insecure-skip-tls-verify": true };
  await using careless = await connect(skipping, user, options);
  await failsWith("TlsFailed", () => careless.node("node1").healthz());
});

Deno.test("via direct, neither a password nor the read-only port's call carries a secret to a kubelet", async () => {
  using secure = rawServer(answering(reply("ok")), { certificate: "loopback" });
  using readOnly = rawServer(answering(reply("ok")));
  const cluster = { server: "https://api.test" };
  await using withPassword = await connect(cluster, { username: "a", password: "b" }, { via: "direct" });
  await withPassword.at(secure.url).healthz();
  const exec = shellPlugin('echo "$0"', execCredential({ token: "t" }));
  await using withPlugin = await connect(cluster, { exec }, { via: "direct" });
  await withPlugin.at(readOnly.url, { readOnly: true }).healthz();
  assertEquals([...secure.heads, ...readOnly.heads].map((head) => head.includes("authorization")), [false, false]);
});

Deno.test("via direct, impersonation is refused, since a kubelet would act for the real user", async () => {
  const cluster = { server: "https://api.test" };
  await failsWith("BadCredentials", () => connect(cluster, { as: "viewer" }, { via: "direct" }), "impersonates");
  await assertRejects(() => connect(cluster, {}, { via: "direct", impersonate: { user: "viewer" } }), TypeError);
});
