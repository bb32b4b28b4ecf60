import { assertEquals, assertRejects, assertStringIncludes } from "#assert";
import { fixture, outputOf, rawServer, spawnDeno } from "../testdata/fixture.ts";
import { directFetch, localAddressOf } from "./direct_fetch.ts";
import { connect, connectNode } from "./socket.ts";

const SCRIPT = import.meta.resolve("../testdata/every_call.ts");

Deno.test("every call bypasses the proxy, with no permission but --allow-net for the endpoint", async () => {
  await using f = await fixture();
  await using proxy = rawServer("HTTP/1.1 502 Bad Gateway\r\nContent-Length: 0\r\n\r\n");
  const proxies = ["HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"].map((name) => [name, proxy.url]);
  const env = { ...Object.fromEntries(proxies), NO_PROXY: "", no_proxy: "", NODE_USE_ENV_PROXY: "1" };
  const { url } = f.simulator;
  const result = await outputOf(spawnDeno([SCRIPT, url, `${url}/control`], url, env));
  assertEquals(result, { code: 0, stdout: '[true,"node-0","Bearer",0,false]\n', stderr: "" });
  // The script ends with one plain fetch, to show that the proxy was in force.
  assertEquals([proxy.served.length, f.times("/metadata/").length, f.times("/control").length], [1, 6, 0]);
});

Deno.test("a missing permission is named, and is not taken for being off Azure", async () => {
  await using f = await fixture();
  const { code, stderr } = await outputOf(spawnDeno([SCRIPT, f.simulator.url]));
  assertEquals([code, f.times()], [1, []]);
  assertStringIncludes(stderr, `Deno needs --allow-net=${new URL(f.simulator.url).host}`);
});

for (const [runtime, open] of Object.entries({ Deno: connect, Node: connectNode })) {
  Deno.test(`directFetch posts, tells its address and hangs up on abort, over ${runtime}'s sockets`, async () => {
    await using echo = Deno.serve(
      { hostname: "127.0.0.1", port: 0, onListen() {} },
      (request) => new Response(request.body),
    );
    const response = await directFetch(`http://127.0.0.1:${echo.addr.port}/`, { method: "POST", body: "é" }, open);
    assertEquals([await response.text(), localAddressOf(response)], ["é", "127.0.0.1"]);

    await using stalled = rawServer("HTTP/1.1 200 OK\r\n\r\n{", { hold: true });
    const controller = new AbortController();
    const reading = (await directFetch(stalled.url, { signal: controller.signal }, open)).text().catch(() => {});
    controller.abort();
    await Promise.all([reading, ...stalled.served]);
    await assertRejects(() => directFetch(stalled.url, { signal: controller.signal }, open), DOMException);
  });
}
