import { gzipSync } from "node:zlib";
import { assert, assertEquals, assertRejects } from "#assert";
import * as fc from "fast-check";
import { isForbidden, KubeletClient } from "../mod.ts";
import { KubeletSimulator } from "../testing.ts";
import { answering, failsWith, rawServer, reply, serve, textOf, until, WEB } from "../testdata/servers.ts";

Deno.test("the plain calls, against the simulator", async () => {
  const simulator = new KubeletSimulator({
    pods: [{ name: "web", memoryBytes: 1000n }, { name: "job", phase: "Succeeded" }],
    nodeLogs: { "a & <b>.log": "odd", "pods/x/0.log": "deep" },
    exec: ({ command, stdout }) => stdout(command.join("|")).then(() => command[0] === "false" ? 1 : 0),
  });
  await using server = await simulator.listen();
  await using client = new KubeletClient();
  const kubelet = client.at(server.url);
  assertEquals([(await kubelet.pods()).items.length, (await kubelet.runningPods()).items.length], [2, 1]);
  assertEquals((await kubelet.statsSummary()).pods[0]?.memory?.workingSetBytes, 1000n);
  assertEquals((await kubelet.configz()).maxPods, 110);
  for (const page of ["kubelet", "cadvisor", "resource", "probes", "slis"] as const) {
    assert((await Array.fromAsync(kubelet.metrics(page)))[0]!.samples.length > 0);
  }
  assertEquals([await kubelet.listNodeLogs(), await kubelet.listNodeLogs("pods")], [["a & <b>.log", "pods/"], ["x/"]]);
  assertEquals(await textOf(await kubelet.nodeLogs("/pods/x/0.log")), "deep");
  await failsWith("NotFound", () => kubelet.queryNodeLogs(["kubelet"]), "enableSystemLogQuery");
  assertEquals(await kubelet.run(WEB, ["echo", "a&b"]), "echo|a&b");
  await failsWith("ServerError", () => kubelet.run(WEB, ["false"]), "exited with 1");
  await assertRejects(() => kubelet.run(WEB, ["echo", "a b"]), TypeError, "use exec");
  assertEquals((await kubelet.checkpoint(WEB)).items.length, 1);

  simulator.checks = { ping: true, syncloop: false };
  const { ok, checks } = await kubelet.healthz();
  assertEquals([ok, checks[1]], [false, { name: "syncloop", ok: false, message: "failed: reason withheld" }]);
  assertEquals([
    (await kubelet.healthz({ exclude: ["syncloop"] })).ok,
    (await kubelet.healthz({ check: "syncloop" })).ok,
  ], [true, false]);
});

Deno.test("no name reaches another route", async () => {
  const urls: URL[] = [];
  const fetch = (url: string) => Promise.resolve((urls.push(new URL(url)), new Response("")));
  await using client = new KubeletClient({ apiServer: { url: "https://127.0.0.1", fetch } });
  const piece = fc.constantFrom("..", ".", "/", "\\", "%2e", "%2F", "?", "#", "\t", " ", "a", "é", "\ud800", ";");
  const name = fc.array(piece, { maxLength: 4 }).map((pieces) => pieces.join(""));
  let sent = 0;
  await fc.assert(
    fc.asyncProperty(name, async (pod) => {
      const kubelet = client.node("n");
      for (
        const [call, expected] of [
          [() => kubelet.containerLogs({ ...WEB, pod }), ["containerLogs", "default", pod, "main"]],
          [() => kubelet.nodeLogs(`${pod}/x`), ["logs", ...pod.split("/").filter(Boolean), "x"]],
        ] as const
      ) {
        const refused = await call().then(
          (body) => body.cancel(),
          (error) => error instanceof TypeError || Promise.reject(error),
        );
        if (refused) continue;
        const { pathname, search, hash } = urls.pop()!, parts = decodeURIComponent(pathname).split("/").slice(6);
        assertEquals([parts, search, hash, parts.includes("..")], [[...expected], "", "", false]);
        sent++;
      }
    }),
    { seed: 1, numRuns: 300 },
  );
  assert(sent > 100);
  await assertRejects(() => client.node("n").nodeLogs("../configz"), TypeError, '".."');
});

Deno.test("a 403 names the node, the path and the missing rule, in each server's wording", async () => {
  const cases = [
    ["Forbidden (user=u, verb=get, resource=nodes, subresource(s)=[pods proxy])\n", "nodes/pods", "get"],
    ["Forbidden (user=u, verb=create, resource=nodes, subresource=proxy)", "nodes/proxy", "create"],
    [JSON.stringify({ message: 'User "u" cannot get resource "nodes/proxy" in API group ""' }), "nodes/proxy", "get"],
  ];
  await using client = new KubeletClient();
  for (const [body, resource, verb] of cases) {
    using server = rawServer(answering(reply(body!, 403)));
    const rule = `"u" lacks the RBAC rule {apiGroups: [""], resources: ["${resource}"], verbs: ["${verb}"]}`;
    const kubelet = client.at(server.url);
    assert(isForbidden(await failsWith("Forbidden", () => kubelet.pods(), `/pods on node "${kubelet.node}": ${rule}`)));
    await failsWith("Forbidden", () => kubelet.attach(WEB), rule);
  }
});

Deno.test("a server's text cannot steer a terminal, and an error leaves out the query", async () => {
  using server = rawServer(answering(reply(`\x1b[2Jbad\r\n${"x".repeat(200_000)}`, 500)));
  await using client = new KubeletClient();
  const { message } = await failsWith("ServerError", () => client.at(server.url).run(WEB, ["login", "s3cret"]));
  assert(!/\p{Cc}|s3cret/u.test(message) && message.length < 1200, message);
});

Deno.test("a reply of the wrong kind is invalid", async () => {
  await using client = new KubeletClient();
  for (const body of ["<html>login</html>", "{}", "null"]) {
    using server = rawServer(answering(reply(body)));
    const kubelet = client.at(server.url);
    for (const call of [kubelet.pods, kubelet.statsSummary, kubelet.configz, kubelet.healthz, kubelet.listNodeLogs]) {
      await failsWith("InvalidResponse", () => call());
    }
    await failsWith("InvalidResponse", () => kubelet.metrics().next(), "line 1");
    await failsWith("InvalidResponse", () => kubelet.exec(WEB, ["ls"]), "instead of upgrading");
  }
});

Deno.test("a buffered reply stops at its limit, and one that stalls times out", async () => {
  using server = rawServer(async (peer, index) => {
    await peer.head();
    await peer.write("HTTP/1.1 200 OK\r\n\r\n{");
    while (index === 0) await peer.write(" ".repeat(10_000));
    await peer.head();
  });
  await using client = new KubeletClient({ maxResponseBytes: 100_000 });
  await failsWith("TooLarge", () => client.at(server.url).pods(), "100000 bytes (maxResponseBytes)");
  await failsWith("Timeout", () => client.at(server.url).pods({ timeoutMs: 50 }));
  await failsWith("Timeout", () => client.at(server.url).metrics("slis", { timeoutMs: 50 }).next());
  await until(() => server.open.size === 0);
});

Deno.test("metrics are fetched gzipped, and limited by their true size", async () => {
  const page = gzipSync('big{a="b"} 1\n'.repeat(10_000));
  await using server = serve(({ headers, url }) => {
    assertEquals(headers.get("accept-encoding"), "gzip");
    return new Response(new Uint8Array(url.endsWith("slis") ? page.subarray(3) : page), {
      headers: { "content-encoding": "gzip" },
    });
  });
  await using client = new KubeletClient(), small = new KubeletClient({ maxResponseBytes: 10_000 });
  assertEquals((await Array.fromAsync(client.at(server.url).metrics()))[0]?.samples.length, 10_000);
  await failsWith("TooLarge", () => small.at(server.url).metrics().next(), "the metric big");
  await failsWith("InvalidResponse", () => client.at(server.url).metrics("slis").next());
});
