/** How kubeconfig files are written, saved and merged. */
import { Buffer } from "node:buffer";
import { ALICE, BOB, type Form, refused } from "./form.ts";
import type { Lab } from "./lab.ts";

/** The layout that minikube writes. */
function minikubeYaml(url: string): string {
  return `apiVersion: v1
clusters:
- cluster:
    certificate-authority: server.crt
    extensions:
    - extension:
        last-update: Mon, 01 Jan 2024 10:00:00 UTC
        provider: minikube.sigs.k8s.io
      name: cluster_info
    server: ${url}
  name: minikube
contexts:
- context:
    cluster: minikube
    namespace: default
    user: minikube
  name: minikube
current-context: minikube
kind: Config
preferences: {}
users:
- name: minikube
  user:
    token: alice-token # A comment.
`;
}

export function fileForms({ url, fronts }: Lab): Form[] {
  const yaml = minikubeYaml(url);
  const json = JSON.stringify;
  const bob = { name: "me", user: { token: "bob-token" } };
  const withoutUsers = (config: object) => [json({ ...config, users: null })];
  return [
    { name: "YAML, as minikube writes", files: () => [yaml], outcome: ALICE },
    { name: "CRLF and a byte order mark", files: () => [`\ufeff${yaml.replaceAll("\n", "\r\n")}`], outcome: ALICE },
    { name: "UTF-16, as PowerShell saves", files: () => [Buffer.from(`\ufeff${yaml}`, "utf16le")], outcome: ALICE },
    { name: "a second document", files: () => [`---\n${yaml}---\ncurrent-context: other\n`], outcome: ALICE },
    { name: "a date as a name", files: () => [yaml.replace(/: minikube$/gm, ": 2024-01-01")], outcome: ALICE },
    {
      name: "an anchor and a merge key",
      files: () => [`shared: &bob {token: bob-token}\n${yaml.replace("token: alice-token", "<<: *bob")}`],
      outcome: BOB,
    },
    {
      name: "yes as a boolean",
      files: () => [yaml.replace("certificate-authority: server.crt", "insecure-skip-tls-verify: yes")],
      outcome: ALICE,
    },
    {
      name: "a number as a token",
      files: () => [yaml.replace("alice-token", "12345")],
      outcome: refused(/cannot unmarshal number/, /token must be a string/),
    },
    { name: "broken YAML", files: () => ["a: 1\ntoken: s3cret: ["], outcome: refused(/line 2/, /line 2/) },
    {
      name: "no apiVersion or kind",
      files: (config) => [json({ ...config, apiVersion: undefined, kind: undefined })],
      outcome: ALICE,
    },
    {
      name: "another kind",
      files: (config) => [json({ ...config, kind: "Pod" })],
      outcome: refused(/"Pod"/, /kind must/),
    },
    {
      name: "a name used twice",
      files: (config) => [json({ ...config, users: [bob, bob] })],
      outcome: refused(/duplicate name/, /two entries named "me"/),
    },
    {
      name: "a missing context",
      files: (config) => [json({ ...config, "current-context": "prod" })],
      outcome: refused(/context was not found/, /no context "prod"/),
    },
    { name: "a missing user", files: withoutUsers, outcome: refused(/EOF/, /no user "me"/) },
    { name: "a missing user over plain HTTP", cluster: { server: fronts.plain }, files: withoutUsers, outcome: BOB },
    {
      name: "a broken user who is not in use",
      files: (config) => [json({ ...config, users: [bob, { name: "old", user: { exec: {} } }] })],
      outcome: BOB,
    },
    { name: "two files with one name", files: (config) => [json({ users: [bob] }), json(config)], outcome: BOB },
    {
      name: "two files with a current context",
      files: (config) => [json(config), '{"current-context": "x"}'],
      outcome: ALICE,
    },
    { name: "an empty file first", files: (config) => ["", json(config)], outcome: ALICE },
  ];
}
