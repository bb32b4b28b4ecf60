import { assert, assertEquals, assertThrows } from "#assert";
import { createTransport, KubeletClient } from "../mod.ts";
import { KubeletSimulator } from "../testing.ts";
import { answering, failsWith, keyPair, pki, rawServer, reply, serve, WEB } from "../testdata/servers.ts";
import { rereading } from "./reload.ts";
import { readTextFile } from "./text_file.ts";

const tls = { caData: pki("ca.crt") };

Deno.test("a rotated token file is picked up by the next call, plain or upgraded", async () => {
  const tokenFile = await Deno.makeTempFile();
  const simulator = new KubeletSimulator({ pods: [{ name: "web" }], exec: () => 0 });
  await using server = await simulator.listen({ tls: keyPair("loopback") });
  await using client = new KubeletClient({ tls, tokenFile });
  const kubelet = client.at(server.url);
  const rotate = (token: string) => {
    simulator.token = token;
    return Deno.writeTextFile(tokenFile, token);
  };
  await failsWith("BadCredentials", () => kubelet.pods(), "is empty");
  await rotate("first");
  await kubelet.pods();
  await rotate("second");
  await kubelet.run(WEB, ["x"]);
  await rotate("third");
  assertEquals(await (await kubelet.exec(WEB, ["x"])).exitCode, 0);
  await Deno.remove(tokenFile);
  simulator.token = "fourth";
  await failsWith("Unauthorized", () => kubelet.pods());
});

Deno.test("a file is read again once it is old, and a failed read keeps the last value", async () => {
  const values = ["a", new Error("mid-rotation"), "b"];
  const now = Date.now;
  const read = rereading(() =>
    values[0] instanceof Error ? Promise.reject(values.shift()) : Promise.resolve(values.shift())
  );
  const seen = [];
  try {
    for (const seconds of [0, 9, 11, 22]) {
      Date.now = () => seconds * 1000;
      seen.push(await read());
    }
  } finally {
    Date.now = now;
  }
  assertEquals(seen, ["a", "a", "a", "b"]);
});

Deno.test("a file that never ends is refused at the limit", async () => {
  await failsWith("BadCredentials", () => readTextFile("/dev/zero", "token"), "over the limit of 16777216 bytes");
});

Deno.test("tokens and PEM read the same with a BOM, CRLF, indents or UTF-16", async () => {
  await using server = await new KubeletSimulator({ token: "t0k" }).listen({ tls: keyPair("loopback") });
  const utf16 = (text: string) =>
    new Uint8Array(Uint16Array.from(`\ufeff${text}`, (char) => char.charCodeAt(0)).buffer);
  const forms = [
    (text: string) => new TextEncoder().encode(`\ufeff${text.replaceAll("\n", "\r\n  ")}`),
    utf16,
    (text: string) => utf16(text).map((_, i, bytes) => bytes[i ^ 1]!),
  ];
  const dir = await Deno.makeTempDir();
  for (const form of forms) {
    await Deno.writeFile(`${dir}/token`, form("t0k\n"));
    await Deno.writeFile(`${dir}/ca`, form(tls.caData));
    await using client = new KubeletClient({ tokenFile: `${dir}/token`, tls: { caFile: `${dir}/ca` } });
    assert((await client.at(server.url).healthz()).ok);
  }
  await Deno.remove(dir, { recursive: true });
});

Deno.test("a callback is asked for each request, and a 401 is retried only with a new token", async () => {
  using server = rawServer(answering(reply("", 401)), { certificate: "loopback" });
  const tokens = ["a", "a", "b", "c"];
  await using transport = createTransport({ tls, token: () => tokens.shift() });
  for (let i = 0; i < 2; i++) {
    assertEquals((await transport.fetch(server.url)).status, 401);
  }
  assertEquals(server.heads.map((head) => /Bearer (\w)/.exec(head)?.[1]), ["a", "b", "c"]);
  await using broken = createTransport({ tls, token: () => Promise.reject(new Error("vault is sealed")) });
  await failsWith("BadCredentials", () => broken.fetch(server.url), "vault is sealed");
});

Deno.test("a token goes over plain HTTP only when that is asked for", async () => {
  using server = rawServer(answering(reply("ok")));
  await using client = new KubeletClient({ token: "t" });
  await using proxied = new KubeletClient({ apiServer: { url: server.url, token: "t" } });
  for (const kubelet of [client.at(server.url), proxied.node("n")]) {
    await failsWith("BadCredentials", () => kubelet.healthz(), "allowTokenOverHttp");
    await failsWith("BadCredentials", () => kubelet.exec(WEB, ["ls"]), "allowTokenOverHttp");
  }
  assertEquals(server.connections, 0);
  await using asked = new KubeletClient({ token: "t", allowTokenOverHttp: true });
  await asked.at(server.url).healthz();
  assert(server.heads[0]!.includes("authorization: Bearer t\r\n"));
});

Deno.test("a token never follows a redirect", async () => {
  using thief = rawServer(answering(reply("ok")));
  await using server = serve(() => Response.redirect(`${thief.url}/pods`, 307));
  const credentials = { token: "t", allowTokenOverHttp: true };
  await using client = new KubeletClient({ ...credentials, apiServer: { url: server.url, ...credentials } });
  for (const kubelet of [client.at(server.url), client.node("n")]) {
    await failsWith("Redirected", () => kubelet.pods(), thief.url);
    await failsWith("Redirected", () => kubelet.exec(WEB, ["ls"]));
  }
  assertEquals(thief.connections, 0);
});

Deno.test("a malformed token is refused without being quoted", () => {
  assert(
    !assertThrows(() => createTransport({ token: "s3cret\r\nx: y" }), TypeError, "line break").message.includes(
      "s3cret",
    ),
  );
});
