import { assertEquals, assertStringIncludes } from "#assert";
import { fixture, outputOf, rawServer, spawnDeno } from "../testdata/fixture.ts";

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
