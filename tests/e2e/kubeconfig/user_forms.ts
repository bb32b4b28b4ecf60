/** Who a user's fields say is calling. */
import { ALICE, BOB, type Form, refused, UNAUTHORIZED } from "./form.ts";
import { idToken } from "./fronts.ts";
import type { Lab } from "./lab.ts";

const V1 = "client.authentication.k8s.io/v1";
const V1BETA1 = "client.authentication.k8s.io/v1beta1";

function pair(name: string): Record<string, string> {
  return { "client-certificate": `${name}.crt`, "client-key": `${name}.key` };
}

export function credentialForms({ data, fronts }: Lab): Form[] {
  const inline = { "client-certificate-data": data("rsa.crt"), "client-key-data": data("rsa.key") };
  const password = { username: "alice", password: "pass:word" };
  return [
    { name: "a wrong token", user: { token: "s3cret" }, outcome: UNAUTHORIZED },
    { name: "a token with no rights", user: { token: "nobody-token" }, outcome: refused(/Forbidden/, /^Forbidden/) },
    { name: "a tokenFile", user: { tokenFile: "bob.token" }, outcome: BOB },
    { name: "a token and a tokenFile", user: { token: "alice-token", tokenFile: "bob.token" }, outcome: BOB },
    { name: "a token and a missing tokenFile", user: { token: "alice-token", tokenFile: "gone" }, outcome: ALICE },
    {
      name: "a missing tokenFile",
      user: { tokenFile: "gone" },
      outcome: refused(/no such file/, /cannot read the token/),
    },
    { name: "a PKCS #1 key as data, as kubeadm writes", user: inline, outcome: { user: "rsa" } },
    { name: "a SEC 1 key with its parameters", user: pair("sec1"), outcome: { user: "sec1" } },
    { name: "an Ed25519 key, as Talos writes", user: pair("ed25519"), outcome: { user: "ed25519" } },
    { name: "a certificate with its chain, as k3s writes", user: pair("delegated"), outcome: { user: "delegated" } },
    { name: "an X.509 version 1 certificate", user: pair("version1"), outcome: { user: "version1" } },
    {
      name: "one file for certificate and key, as the kubelet writes",
      user: { "client-certificate": "combined.pem", "client-key": "combined.pem" },
      outcome: { user: "rsa" },
    },
    { name: "an expired client certificate", user: pair("lapsed"), outcome: UNAUTHORIZED },
    {
      name: "a certificate and a token, as AKS writes",
      user: { ...inline, token: "bob-token" },
      outcome: { user: "rsa" },
    },
    { name: "a certificate and a password, as kOps wrote", user: { ...inline, ...password }, outcome: { user: "rsa" } },
    { name: "a key without a certificate", user: { "client-key": "rsa.key", "token": "bob-token" }, outcome: BOB },
    {
      name: "a certificate without a key",
      user: { "client-certificate": "combined.pem" },
      outcome: refused(/client-key must be specified/, /no client-key/),
    },
    {
      name: "another certificate's key",
      user: { ...pair("sec1"), "client-key": "lapsed.key" },
      outcome: refused(/does not match/, /does not belong/),
    },
    {
      name: "a certificate as both file and data",
      user: { ...inline, "client-certificate": "rsa.crt" },
      outcome: refused(/both specified/, /has both client-certificate/),
    },
    { name: "a password, at a gateway", cluster: { server: fronts.gateway }, user: password, outcome: ALICE },
    {
      name: "a password and a token",
      user: { ...password, token: "alice-token" },
      outcome: refused(/more than one authentication method/, /both a token and a username/),
    },
  ];
}

export function impersonationForms(): Form[] {
  const token = "alice-token";
  const extra = { "example.com/Scopes (all)": ["view", "a,b"] };
  return [
    {
      name: "as",
      user: { token, as: "bob" },
      outcome: { ...ALICE, as: { username: "bob", groups: ["system:authenticated"] } },
    },
    {
      name: "as, with a UID, groups and extra fields",
      user: { token, "as": "zoë", "as-uid": "7", "as-groups": ["ou=a,o=b", "admins"], "as-user-extra": extra },
      outcome: {
        ...ALICE,
        as: {
          username: "zoë",
          uid: "7",
          groups: ["ou=a,o=b", "admins", "system:authenticated"],
          extra: { "example.com/scopes (all)": ["view", "a,b"] },
        },
      },
    },
    {
      name: "as a user with no rights",
      user: { token, as: "carol" },
      outcome: refused(/"carol" cannot/, /"carol" lacks/),
    },
    {
      name: "as-groups without as",
      user: { token, "as-groups": ["admins"] },
      outcome: refused(/without impersonating a user/, /without "as"/),
    },
  ];
}

export function execForms({ data, dir }: Lab): Form[] {
  const script =
    'printf %s "$KUBERNETES_EXEC_INFO" >"$KUBECONFIG.info"; printf %s "$PROMPT" >&2; printf %s "$1"; exit $2';
  Deno.writeTextFileSync(`${dir}/plugin`, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  const credential = (status: object, apiVersion = V1BETA1) =>
    JSON.stringify({ apiVersion, kind: "ExecCredential", status });
  const bob = credential({ token: "bob-token", expirationTimestamp: "2120-01-01T00:00:00Z" });
  const plugin = (output: string, more = {}) => ({
    exec: { apiVersion: V1BETA1, command: "./plugin", args: [output], ...more },
  });
  const bobV1 = credential({ token: "bob-token" }, V1);
  const certificate = { clientCertificateData: atob(data("sec1.crt")), clientKeyData: atob(data("sec1.key")) };
  const extensions = [{ name: "client.authentication.k8s.io/exec", extension: { audience: "lab" } }];
  return [
    {
      name: "v1beta1 with env: null, as EKS writes",
      user: plugin(bob, { env: null }),
      comparesExecInfo: true,
      outcome: BOB,
    },
    {
      name: "v1 with provideClusterInfo and an extension",
      cluster: { extensions, "tls-server-name": "localhost", "disable-compression": true },
      user: plugin(bobV1, { apiVersion: V1, interactiveMode: "Never", provideClusterInfo: true }),
      comparesExecInfo: true,
      outcome: BOB,
    },
    {
      name: "provideClusterInfo, as GKE writes",
      cluster: { "certificate-authority": undefined, "certificate-authority-data": data("server.crt") },
      user: plugin(bob, { provideClusterInfo: true, args: [bob], installHint: "Install it" }),
      comparesExecInfo: true,
      outcome: BOB,
    },
    {
      name: "a device-code prompt, as AKS's kubelogin prints",
      user: plugin(bob, { env: [{ name: "PROMPT", value: "Enter the code ABCD" }] }),
      prints: "Enter the code ABCD",
      outcome: BOB,
    },
    { name: "a command in $PATH", user: plugin(bob, { command: "echo" }), outcome: BOB },
    {
      name: "a client certificate, as Teleport gives",
      user: plugin(credential(certificate)),
      outcome: { user: "sec1" },
    },
    { name: "output in YAML", user: plugin(`apiVersion: ${V1BETA1}\nstatus: {token: bob-token}`), outcome: BOB },
    { name: "a token beside the plugin", user: { ...plugin(bob), token: "alice-token" }, outcome: ALICE },
    { name: "a certificate beside a broken plugin", user: { ...plugin(""), ...pair("rsa") }, outcome: { user: "rsa" } },
    { name: "a refused token", user: plugin(credential({ token: "s3cret" })), outcome: UNAUTHORIZED },
    {
      name: "a plugin that is not installed",
      user: plugin(bob, { command: "no-such-plugin", installHint: "Run brew install it" }),
      prints: "Run brew install it",
      outcome: refused(/not found/, /not installed/),
    },
    { name: "a plugin that fails", user: plugin(bob, { args: [bob, "3"] }), outcome: refused(/code 3/, /code 3/) },
    { name: "output that is no credential", user: plugin("s3cret"), outcome: refused(/decoding stdout/, /not JSON/) },
    { name: "output of another version", user: plugin(bobV1), outcome: refused(/plugin returned version/, /asks for/) },
    {
      name: "output with no version",
      user: plugin('{"status": {"token": "bob-token"}}'),
      outcome: refused(/plugin returned version/, /asks for/),
    },
    { name: "an empty status", user: plugin(credential({})), outcome: refused(/didn't return a token/, /no token/) },
    {
      name: "a certificate from the plugin without its key",
      user: plugin(credential({ ...certificate, clientKeyData: "" })),
      outcome: refused(/only certificate or key/, /only one of/),
    },
    {
      name: "v1alpha1, as old EKS tools wrote",
      user: plugin(bob, { apiVersion: "client.authentication.k8s.io/v1alpha1" }),
      outcome: refused(/invalid apiVersion/, /apiVersion is not/),
    },
    {
      name: "v1 without interactiveMode",
      user: plugin(bobV1, { apiVersion: V1 }),
      outcome: refused(/interactiveMode must be specified/, /interactiveMode is not/),
    },
    {
      name: "interactiveMode Always without a terminal",
      user: plugin(bob, { interactiveMode: "Always" }),
      outcome: refused(/not a terminal/, /not a terminal/),
    },
  ];
}

export function authProviderForms({ data, fronts }: Lab): Form[] {
  const issuer = { "idp-issuer-url": fronts.issuer, "idp-certificate-authority-data": data("server.crt") };
  const oidc = (config: object) => ({
    "auth-provider": { name: "oidc", config: { ...issuer, "client-id": "kube", "client-secret": "s3cret", ...config } },
  });
  const lapsed = { "id-token": idToken("lapsed", 2020) };
  return [
    {
      name: "oidc with a valid token",
      user: oidc({ "id-token": idToken("held", 2120) }),
      outcome: { user: "oidc-held" },
    },
    {
      name: "oidc with an expired token",
      user: oidc({ ...lapsed, "refresh-token": "first" }),
      saves: "second",
      outcome: { user: "oidc-refreshed" },
    },
    {
      name: "oidc with a revoked refresh token",
      user: oidc({ ...lapsed, "refresh-token": "revoked" }),
      outcome: refused(/invalid_grant/, /invalid_grant/),
    },
    { name: "oidc with no refresh token", user: oidc(lapsed), outcome: refused(/refresh-token/, /no refresh-token/) },
    {
      name: "the removed gcp provider",
      user: { "auth-provider": { name: "gcp", config: { "access-token": "bob-token" } } },
      outcome: refused(/gke-gcloud-auth-plugin/, /gke-gcloud-auth-plugin/),
    },
  ];
}
