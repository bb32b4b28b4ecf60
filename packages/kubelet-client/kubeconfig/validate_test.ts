import { assertThrows } from "#assert";
import { KubeletError } from "../errors.ts";
import { selectionOf } from "../testdata/kubeconfig.ts";
import type { User } from "./types.ts";
import { EXEC_V1, EXEC_V1BETA1, validate } from "./validate.ts";

const exec = { command: "plugin", apiVersion: EXEC_V1BETA1 };
const pair = { "client-certificate": "crt", "client-key": "key" };

// Each row has a user who is refused, and the nearest one who is not.
const rules: [string, User, User][] = [
  ["both client-certificate and", { ...pair, "client-certificate-data": "eA==" }, pair],
  ["both client-key and", { ...pair, "client-key-data": "eA==" }, { "client-key": "key", "client-key-data": "eA==" }],
  ["no client-key", { "client-certificate-data": "eA==" }, { "client-certificate": "crt", "client-key-data": "eA==" }],
  ["a token and a username", { token: "t", username: "u" }, { ...pair, username: "u", password: "p" }],
  ["or password", { token: "t", password: "p" }, { tokenFile: "f", password: "p" }],
  ["a tokenFile and a username", { tokenFile: "f", username: "u" }, { tokenFile: "f", token: "t" }],
  ["an exec plugin and an auth-provider", { exec, "auth-provider": { name: "oidc" } }, { exec, token: "t" }],
  ["no command", { exec: { apiVersion: EXEC_V1BETA1 } }, { exec }],
  ["apiVersion is not", { exec: { command: "plugin" } }, { exec }],
  ["has no name", { exec: { ...exec, env: [{ value: "v" }] } }, { exec: { ...exec, env: [{ name: "N" }] } }],
  [
    "interactiveMode is not",
    { exec: { ...exec, apiVersion: EXEC_V1 } },
    { exec: { ...exec, apiVersion: EXEC_V1, interactiveMode: "Never" } },
  ],
  ["is not one of", { exec: { ...exec, interactiveMode: "never" } }, { exec: { ...exec, interactiveMode: "Always" } }],
  ["as-uid", { "as-uid": "1" }, { "as": "u", "as-uid": "1" }],
  ["as-groups", { "as-groups": ["g"] }, { "as-groups": [] }],
  ["as-user-extra", { "as-user-extra": { key: [] } }, { "as-user-extra": {} }],
  ["use the exec plugin kubelogin", { "auth-provider": { name: "azure" } }, { "auth-provider": { name: "oidc" } }],
];
for (const [message, refused, accepted] of rules) {
  Deno.test(`a kubeconfig's user is refused for: ${message}`, () => {
    assertThrows(() => validate(selectionOf(refused)), KubeletError, message);
    validate(selectionOf(accepted));
  });
}

Deno.test("a cluster is refused for having its CA twice", () => {
  const cluster = { "certificate-authority": "ca.crt", "certificate-authority-data": "eA==" };
  assertThrows(() => validate(selectionOf({}, cluster)), KubeletError, 'the cluster "k" has both');
});
