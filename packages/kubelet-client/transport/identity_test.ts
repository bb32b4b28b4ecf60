import { assertStringIncludes, assertThrows } from "#assert";
import { type ApiServerOptions, KubeletClient } from "../mod.ts";
import { answering, failsWith, rawServer, reply, WEB } from "../testdata/servers.ts";

const basicAuth = { username: "a", password: "b" };

Deno.test("a WebSocket to the API server carries the password and every impersonated group", async () => {
  using server = rawServer(answering(reply("", 403)));
  const impersonate = { user: "u", groups: ["a", "b"] };
  await using client = new KubeletClient({
    apiServer: { url: server.url, basicAuth, impersonate, allowTokenOverHttp: true },
  });
  await failsWith("Forbidden", () => client.node("node1").exec(WEB, ["ls"]));
  assertStringIncludes(
    server.heads[0]!,
    "impersonate-group: a\r\nimpersonate-group: b\r\nauthorization: Basic YTpi\r\n",
  );
});

Deno.test("a password is not sent over plain HTTP", async () => {
  using server = rawServer(answering(reply("")));
  await using client = new KubeletClient({ apiServer: { url: server.url, basicAuth } });
  await failsWith("BadCredentials", () => client.listNodes(), "the password is not sent");
});

const refused: [string, Partial<ApiServerOptions>][] = [
  ["without a user", { impersonate: { user: "" } }],
  ["control character", { impersonate: { user: "u\r\nimpersonate-group: system:masters" } }],
  ["through fetch", { impersonate: { user: "u", groups: ["a", "b"] }, fetch }],
  ["both basicAuth and a token", { basicAuth, token: "t" }],
  ["both token and credentials", { token: "t", credentials: () => Promise.resolve({}) }],
];
for (const [message, options] of refused) {
  Deno.test(`an identity is refused: ${message}`, () => {
    assertThrows(() => new KubeletClient({ apiServer: { url: "https://api.test", ...options } }), TypeError, message);
  });
}
