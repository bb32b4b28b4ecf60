import { assertEquals, assertFalse, assertRejects } from "#assert";
import { decodeKubeconfig } from "./decode.ts";
import { parseYaml } from "./yaml.ts";

const decode = async (text: string) => decodeKubeconfig(await parseYaml(text));
const withUser = (user: string) => `users: [{name: u, user: ${user}}]`;

const accepted: [string, string, object][] = [
  ["empty and null fields are absent", withUser('{token: "", exec: null}'), {}],
  ["unknown fields are ignored", withUser("{Token: t, future: 1}"), {}],
  ["a missing body is empty", "users: [{name: u}]", {}],
  ["an empty argument is kept", withUser('{exec: {args: ["", null]}}'), { exec: { args: ["", ""] } }],
  ["base64 may be wrapped", withUser('{client-key-data: "aGVs\\r\\nbG8="}'), { "client-key-data": "aGVs\r\nbG8=" }],
  ["a date is a string", withUser("{token: 2024-01-01, as: 12:30}"), { token: "2024-01-01", as: "12:30" }],
  ["yes is true", withUser("{exec: {provideClusterInfo: yes}}"), { exec: { provideClusterInfo: true } }],
  ["only the first document counts", `${withUser("{token: a}")}\n---\n${withUser("{token: b}")}`, { token: "a" }],
  ["a carriage return ends a line", `kind: Config\r${withUser("{token: a}")}`, { token: "a" }],
];
for (const [title, text, user] of accepted) {
  Deno.test(`decoding a kubeconfig: ${title}`, async () => {
    assertEquals((await decode(text)).users.get("u")?.user, user);
  });
}

const refused: [string, string][] = [
  ["s3cret", "it must be a mapping"],
  ["users: s3cret", "users must be a list"],
  ["users: [s3cret]", "users[0] must be a mapping"],
  ["kind: Pod", 'kind must be "Config"'],
  ["apiVersion: v2", 'apiVersion must be "v1"'],
  ["contexts: [{name: a}, {name: a}]", 'contexts has two entries named "a"'],
  [withUser("{token: 123}"), "users[0].user.token must be a string"],
  [withUser("{as-user-extra: {scopes: s3cret}}"), "as-user-extra.scopes must be a list"],
  [withUser("{client-key-data: s3cret!!}"), "client-key-data must be base64"],
  [withUser("{client-key-data: s3cret}"), "client-key-data must be base64"],
  ['clusters: [{cluster: {insecure-skip-tls-verify: "false"}}]', "must be true or false"],
  ["a: 1\ntoken: s3cret: [", "line 2"],
  ["token: *s3cret", "alias"],
];
for (const [text, message] of refused) {
  Deno.test(`a kubeconfig is refused without being quoted: ${JSON.stringify(text)}`, async () => {
    const error = await assertRejects(() => decode(text), SyntaxError, message);
    assertFalse(Deno.inspect(error).includes("s3cret"));
  });
}
