import { assertEquals, assertFalse, assertStringIncludes, assertThrows } from "#assert";
import { createTransport, KubeletError } from "../mod.ts";
import { decode, failsWith, type Peer, pki, rawServer, serve, tunnelling } from "../testdata/servers.ts";
import { proxyDialer, proxyFromEnvironment } from "./proxy.ts";

const PROXY = "http://proxy.test:3128";
const tls = { caData: pki("ca.crt") };

const choices: [string, Record<string, string>, string | undefined][] = [
  ["https://api.test", { HTTPS_PROXY: PROXY, https_proxy: "http://other.test" }, PROXY],
  ["https://api.test", { HTTPS_PROXY: "", https_proxy: "proxy.test:3128" }, PROXY],
  ["https://api.test", { HTTP_PROXY: PROXY, ALL_PROXY: PROXY }, undefined],
  ["http://api.test", { HTTP_PROXY: PROXY }, PROXY],
  ["https://localhost", { HTTPS_PROXY: PROXY }, undefined],
  ["https://127.8.0.1", { HTTPS_PROXY: PROXY }, undefined],
  ["https://[::1]", { HTTPS_PROXY: PROXY }, undefined],
];
for (const [server, environment, proxy] of choices) {
  Deno.test(`the proxy for ${server} under ${JSON.stringify(environment)} is ${proxy}`, () => {
    assertEquals(proxyFromEnvironment(new URL(server), environment), proxy);
  });
}

// Each row has a value of NO_PROXY, a host that it exempts and one that it does not.
const exemptions: [string, string, string][] = [
  ["Example.test", "example.test", "badexample.test"],
  ["a.test, example.test", "api.example.test", "b.test"],
  [".example.test", "api.example.test", "example.test"],
  ["*.example.test", "api.example.test", "example.test"],
  ["example.test:443", "example.test", "example.test:6443"],
  ["192.0.2.1", "192.0.2.1:6443", "192.0.2.10"],
  ["192.0.2.0/25,192.0.2.0/99,2.200", "192.0.2.127", "192.0.2.200"],
  ["2001:db8::/64", "[2001:db8::7]", "[2001:db8:1::7]"],
  ["[2001:db8:0::1]:6443", "[2001:db8::1]:6443", "[2001:db8::1]"],
];
for (const [NO_PROXY, exempt, proxied] of exemptions) {
  Deno.test(`NO_PROXY=${NO_PROXY} exempts ${exempt} and not ${proxied}`, () => {
    const proxyFor = (host: string) =>
      proxyFromEnvironment(new URL(`https://${host}`), { HTTPS_PROXY: PROXY, NO_PROXY });
    assertEquals([proxyFor(exempt), proxyFor(proxied)], [undefined, PROXY]);
  });
}

Deno.test("no_proxy=* exempts every host", () => {
  assertEquals(proxyFromEnvironment(new URL("https://api.test"), { HTTPS_PROXY: PROXY, no_proxy: "*" }), undefined);
});

/** Plays a SOCKS5 proxy that wants the login `me` and `p@ss`, and takes every name for loopback. */
function socksProxy(names: string[]) {
  return rawServer(async ({ conn, write }: Peer) => {
    const read = async () => {
      const buffer = new Uint8Array(512);
      return buffer.subarray(0, await conn.read(buffer) ?? 0);
    };
    await read();
    await write(Uint8Array.of(5, 2));
    const isKnown = decode(await read()) === "\x01\x02me\x04p@ss";
    await write(Uint8Array.of(1, isKnown ? 0 : 1));
    const request = await read();
    names.push(decode(request.subarray(5, -2)));
    const port = new DataView(request.buffer).getUint16(request.length - 2);
    const target = await Deno.connect({ hostname: "127.0.0.1", port });
    await write(Uint8Array.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
    await Promise.allSettled([conn.readable.pipeTo(target.writable), target.readable.pipeTo(conn.writable)]);
  });
}

/** The SOCKS library never clears the timer of its handshake, though that keeps no process alive. */
const LEAVES_TIMER = { sanitizeOps: false, sanitizeResources: false };

Deno.test("a SOCKS5 proxy is given the login, and resolves the server's name", LEAVES_TIMER, async () => {
  await using server = serve(() => new Response("ok"), "named");
  const names: string[] = [];
  using proxy = socksProxy(names);
  await using transport = createTransport({
    tls,
    dial: proxyDialer(`socks5://me:p%40ss@127.0.0.1:${proxy.port}`, tls),
  });
  const response = await transport.fetch(`https://node1:${server.port}`);
  assertEquals([await response.text(), names], ["ok", ["node1"]]);
});

Deno.test("a SOCKS5 proxy's refusal does not show the password", LEAVES_TIMER, async () => {
  using proxy = socksProxy([]);
  await using transport = createTransport({ dial: proxyDialer(`socks5://me:s3cret@127.0.0.1:${proxy.port}`, tls) });
  const error = await failsWith("Unreachable", () => transport.fetch("https://node1"), "Authentication failed");
  assertFalse(Deno.inspect(error, { depth: 9 }).includes("s3cret"));
});

Deno.test("an HTTPS proxy is verified, and then given the login", async () => {
  await using server = serve(() => new Response("ok"), "loopback");
  using proxy = rawServer(tunnelling, { certificate: "loopback" });
  const url = proxy.url.replace("//", "//me:100%@");
  await using distrusting = createTransport({ tls, dial: proxyDialer(url, { caData: pki("other-ca.crt") }) });
  await failsWith("Unreachable", () => distrusting.fetch(server.url), "not signed");
  await using transport = createTransport({ tls, dial: proxyDialer(url, tls) });
  assertEquals(await (await transport.fetch(server.url)).text(), "ok");
  assertEquals(proxy.heads.length, 1);
  assertStringIncludes(proxy.heads[0]!, `proxy-authorization: Basic ${btoa("me:100%")}`);
});

Deno.test("a proxy of another kind is refused without being quoted", () => {
  const error = assertThrows(() => proxyDialer("socks4://me:s3cret@127.0.0.1", tls), KubeletError, "socks5://");
  assertFalse(error.message.includes("s3cret"));
});
