import { assert, assertEquals, assertStringIncludes, assertThrows } from "#assert";
import { createTransport, httpConnectDialer, KubeletClient, KubeletError } from "../mod.ts";
import { KubeletSimulator } from "../testing.ts";
import { answering, failsWith, keyPair, pki, rawServer, reply, tunnelling, WEB } from "../testdata/servers.ts";

const tls = { caData: pki("ca.crt"), serverName: "node1" };
const listen = () =>
  new KubeletSimulator({ token: "s3cret", pods: [{ name: "web" }], exec: () => 3 }).listen({ tls: keyPair("named") });

Deno.test("the egress lookup's dialer tunnels requests and WebSockets, and the proxy gets no token", async () => {
  await using server = await listen();
  using proxy = rawServer(tunnelling);
  const asked: string[] = [];
  const dialer = httpConnectDialer({ url: proxy.url, headers: { "proxy-authorization": "Basic eA==" } });
  await using client = new KubeletClient({
    tls,
    token: "s3cret",
    egressLookup(network) {
      asked.push(network);
      return dialer;
    },
  });
  assertEquals((await client.at(server.url).healthz()).ok, true);
  assertEquals(await (await client.at(server.url).exec(WEB, ["x"])).exitCode, 3);
  assertEquals([asked, proxy.heads.length], [["cluster"], 2]);
  assertStringIncludes(proxy.heads[0]!, `CONNECT 127.0.0.1:${server.port} HTTP/1.1\r\n`);
  assertStringIncludes(proxy.heads[0]!, "proxy-authorization: Basic eA==");
  assert(!proxy.heads.join().includes("s3cret"));
});

Deno.test("a proxy's refusal is quoted, and an IPv6 target is bracketed", async () => {
  using proxy = rawServer(answering(reply("", 407)));
  await using transport = createTransport({ dial: httpConnectDialer({ url: proxy.url }) });
  await failsWith("Unreachable", () => transport.fetch("https://[::1]:10250"), "HTTP/1.1 407");
  assertStringIncludes(proxy.heads[0]!, "CONNECT [::1]:10250 ");
});

Deno.test("a custom dialer wins over the lookup, and what it carries is encrypted", async () => {
  await using server = await listen();
  let written = "";
  await using client = new KubeletClient({
    tls,
    token: "s3cret",
    egressLookup: () => assert(false, "not to be asked") as never,
    async dial({ hostname, port }) {
      const conn = await Deno.connect({ hostname, port });
      const writer = conn.writable.getWriter();
      const write = (bytes: Uint8Array) => {
        written += new TextDecoder("latin1").decode(bytes);
        return writer.write(bytes);
      };
      return { readable: conn.readable, writable: new WritableStream({ write }) };
    },
  });
  assertEquals((await client.at(server.url).healthz()).ok, true);
  assert(written.length > 0 && !written.includes("s3cret") && !written.includes("healthz"));
});

Deno.test("a failing lookup and a misdescribed proxy are refused at once", () => {
  const egressLookup = () => JSON.parse("no selector");
  assertThrows(() => new KubeletClient({ egressLookup }), KubeletError, 'dialer for "cluster"');
  assertThrows(() => httpConnectDialer({}), TypeError, "socketPath");
  assertThrows(() => httpConnectDialer({ url: "ftp://127.0.0.1" }), TypeError, "http://");
});
