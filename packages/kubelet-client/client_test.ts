import type { V1Node } from "@kubernetes/client-node";
import { assert, assertEquals, assertRejects, assertStringIncludes, assertThrows } from "#assert";
import { isNotFound, isUnreachable, KubeletClient, type KubeletClientOptions, type Node } from "./mod.ts";
import { ApiServerSimulator, FakeKubeletClient, KubeletSimulator } from "./testing.ts";
import { answering, CLOSED_PORT, failsWith, keyPair, pki, rawServer, reply, serve } from "./testdata/servers.ts";

function node(addresses: Record<string, string>, Port = 0): Node {
  const status = { addresses: Object.entries(addresses).map(([type, address]) => ({ type, address })) };
  return {
    metadata: { name: "n" },
    status: { ...status, daemonEndpoints: { kubeletEndpoint: { Port } } },
  } satisfies V1Node as V1Node;
}

async function urlOf(given: Node, options: KubeletClientOptions = {}): Promise<string> {
  return (await new KubeletClient({ nodes: [given], ...options }).connectionInfo("n")).url;
}

Deno.test("connection info takes the preferred address, and the reported port or else the default", async () => {
  const both = { Hostname: "host", InternalIP: "192.0.2.1" };
  assertEquals(await urlOf(node(both)), "https://192.0.2.1:10250");
  assertEquals(await urlOf(node(both, 4000), { port: 5000 }), "https://192.0.2.1:4000");
  assertEquals(await urlOf(node(both, -1), { port: 5000, https: false }), "http://192.0.2.1:5000");
  assertEquals(await urlOf(node(both), { preferredAddressTypes: ["ExternalIP", "Hostname"] }), "https://host:10250");
  const address = "fdb5:12c1:f8cb:0:dd8f:717d:abc8:f650";
  const { scheme, hostname, port, url } = await new KubeletClient().connectionInfo(node({ InternalIP: address }));
  assertEquals([scheme, hostname, port, url], ["https", address, 10250, `https://[${address}]:10250`]);
});

Deno.test("a node with no usable address is named, with what it has", async () => {
  const preferredAddressTypes = ["ExternalIP"] as const;
  await failsWith("NoAddress", () => urlOf(node({ Hostname: "h" }), { preferredAddressTypes }), "it has Hostname h");
  for (const address of ["host/path", "user@host", "host:22", "host?", "", "999.1.1.1"]) {
    await failsWith("NoAddress", () => urlOf(node({ InternalIP: address })), 'node "n"');
  }
});

Deno.test("failover is opt-in, remembers what worked, and reports every address that failed", async () => {
  await using server = await new KubeletSimulator().listen();
  const dialled: string[] = [];
  const options: KubeletClientOptions = {
    nodes: [node({ InternalIP: "127.0.0.1", Hostname: "gone" }, server.port)],
    https: false,
    preferredAddressTypes: ["Hostname", "InternalIP"],
    maxIdleConnections: 0,
    dial: ({ hostname, port }) =>
      dialled.push(hostname) && hostname === "gone"
        ? Promise.reject(new Error("no such host"))
        : Deno.connect({ hostname, port }),
  };
  await using stubborn = new KubeletClient(options);
  await using flexible = new KubeletClient({ ...options, failover: true });
  assert(isUnreachable(await assertRejects(() => stubborn.node("n").pods())));
  for (let i = 0; i < 2; i++) {
    await flexible.node("n").pods();
  }
  assertEquals(dialled, ["gone", "gone", "127.0.0.1", "127.0.0.1"]);
  await server.close();
  assertStringIncludes(
    (await failsWith("Unreachable", () => flexible.node("n").pods(), "no such host")).message,
    "127.0.0.1",
  );
});

Deno.test("a node is looked up once, and again after it cannot be reached", async () => {
  const simulator = new KubeletSimulator();
  let server = await simulator.listen();
  let lookups = 0;
  const nodes = () => {
    lookups++;
    return server.node;
  };
  await using client = new KubeletClient({ https: false, nodes });
  for (let i = 0; i < 3; i++) {
    assertEquals((await client.node("node1").pods()).items, []);
  }
  assertEquals(lookups, 1);
  const old = server;
  server = await simulator.listen();
  await old.close();
  await assertRejects(() => client.node("node1").pods());
  await client.node("node1").pods();
  assertEquals(lookups, 2);
  await server.close();
});

Deno.test("a getter's failures are told apart", async () => {
  const failing = (error: unknown) => new KubeletClient({ nodes: () => Promise.reject(error) }).node("n").pods();
  assert(isNotFound(await assertRejects(() => new KubeletClient({ nodes: [] }).node("n").pods())));
  await failsWith("NotFound", () => failing({ code: 404 }));
  await failsWith("NoAddress", () => failing(new Error("informer is down")), "informer is down");
  await failsWith(
    "Timeout",
    () => new KubeletClient({ nodes: () => new Promise(() => {}), timeoutMs: 10 }).node("n").pods(),
  );
  await assertRejects(() => new KubeletClient().node("n").pods(), TypeError, "give nodes or apiServer");
});

Deno.test("a health probe succeeds on a status from 200 to 399", async () => {
  await using server = await new KubeletSimulator().listen();
  await using redirecting = serve(() => new Response("moved", { status: 302, headers: { location: "/" } }));
  await using client = new KubeletClient({ nodes: [server.node], https: false });
  assertEquals(await client.healthCheck("node1"), { result: "success", output: "ok" });
  assertEquals(await client.at(redirecting.url).healthCheck(), { result: "success", output: "moved" });
});

Deno.test("a health probe fails on a failing check", async () => {
  const simulator = new KubeletSimulator();
  simulator.checks.syncloop = false;
  await using server = await simulator.listen();
  await using client = new KubeletClient();
  const { result, output } = await client.at(server.url).healthCheck();
  assertEquals(result, "failure");
  assertStringIncludes(output, "[-]syncloop failed");
});

Deno.test("a health probe fails when nothing answers", async () => {
  await using client = new KubeletClient({ https: false, port: CLOSED_PORT });
  const { result, error } = await client.at("127.0.0.1").healthCheck();
  assertEquals([result, error?.reason], ["failure", "Unreachable"]);
});

Deno.test("the health of a node that does not exist is unknown", async () => {
  await using client = new KubeletClient({ nodes: [] });
  assertEquals((await client.healthCheck("ghost")).result, "unknown");
});

Deno.test("FakeKubeletClient knows no node by default", async () => {
  const fake = new FakeKubeletClient();
  assertEquals((await fake.healthCheck("node1")).result, "unknown");
  await failsWith("NoAddress", () => fake.connectionInfo("node1"));
});

Deno.test("the read-only port gets no token", async () => {
  using server = rawServer(answering(reply('{"items":null}')));
  await using client = new KubeletClient({
    nodes: [node({ InternalIP: "127.0.0.1" }, 1)],
    readOnlyPort: server.port,
    token: "t",
  });
  await client.node("n", { readOnly: true }).pods();
  await client.at("127.0.0.1", { readOnly: true }).pods();
  assertEquals(server.heads, Array(2).fill(`GET /pods HTTP/1.1\r\nhost: 127.0.0.1:${server.port}\r\n\r\n`));
});

Deno.test("the API server is reached by fetch alone, below its path, without following redirects", async () => {
  const kubelets = Array.from({ length: 501 }, (_, i) => new KubeletSimulator({ nodeName: `n${i}` }));
  const api = new ApiServerSimulator({ kubelets, unreachableNodes: ["down"], token: "t" });
  const urls: string[] = [];
  await using client = new KubeletClient({
    apiServer: {
      url: "https://127.0.0.1/k8s/",
      token: "t",
      fetch(url, init) {
        assertEquals(init.redirect, "manual");
        urls.push(url);
        return api.handler(new Request(url.replace("/k8s", ""), init));
      },
    },
  });
  assertEquals([(await client.listNodes()).length, urls.length], [502, 2]);
  assertEquals((await client.node("n7").statsSummary()).node.nodeName, "n7");
  assertEquals(urls[2], "https://127.0.0.1/k8s/api/v1/nodes/n7/proxy/stats/summary");
  await failsWith("ServerError", () => client.node("down").healthz(), "error trying to reach service");
  assertThrows(() => client.node("https:n7:22"), TypeError, "colon");
});

Deno.test("via direct, the API server's token and the kubelet's each go only to their own", async () => {
  await using kubelet = await new KubeletSimulator({ token: "for-kubelet" }).listen({ tls: keyPair("loopback") });
  const tokens: (string | null)[] = [];
  await using api = serve((request) => {
    tokens.push(request.headers.get("authorization"));
    return Response.json(kubelet.node);
  });
  const options = { apiServer: { url: api.url, token: "for-api", allowTokenOverHttp: true }, via: "direct" } as const;
  await using client = new KubeletClient({ ...options, token: "for-kubelet", tls: { caData: pki("ca.crt") } });
  assertEquals([(await client.node("node1").healthz()).ok, tokens], [true, ["Bearer for-api"]]);
});

Deno.test("options that cannot work are refused at once", () => {
  const cases: KubeletClientOptions[] = [
    { port: 70000 },
    { timeoutMs: 0 },
    { maxResponseBytes: NaN },
    { via: "apiServer" },
    { preferredAddressTypes: ["internalip" as never] },
    { apiServer: { url: "cluster.local" } },
    { token: "a", tokenFile: "b" },
  ];
  for (const options of cases) {
    assertThrows(() => new KubeletClient(options), Error, "Cannot");
  }
  assert(
    !assertThrows(() => new KubeletClient().at("https://me:s3cret@127.0.0.1"), TypeError).message.includes("s3cret"),
  );
});
