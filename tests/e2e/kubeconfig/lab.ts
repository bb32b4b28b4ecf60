/** A real kube-apiserver, and what stands between it and its users: proxies, a gateway and an identity provider. */
import { fileURLToPath } from "node:url";
import { ApiServer } from "../support/control_plane.ts";
import { output } from "../support/program.ts";
import { type Fronts, idToken, startFronts } from "./fronts.ts";

/** An address that run.sh gives this network namespace. Proxy variables do not apply to loopback. */
export const REMOTE_ADDRESS = "192.0.2.10";
const SERVER_CERTIFICATES = ["signed", "expired", "common-name", "client-only", "own-ca", "chained"];

/** Whom the API server took a request to be from. */
export interface Caller {
  user: string;
  /** Whom that user impersonated. */
  as?: { username: string; uid?: string; groups?: string[]; extra?: Record<string, string[]> };
  /** The proxy that the request came through. */
  through?: string;
}

export interface Lab extends AsyncDisposable {
  /** Holds the certificates and the token file. Kubeconfigs are written here. */
  dir: string;
  url: string;
  fronts: Fronts;
  /** A file of `dir`, in base64. */
  data(name: string): string;
  /** Who listed the nodes with this label, by the audit log. */
  callerOf(label: string): Caller | undefined;
}

function writeServerFiles(dir: string): string[] {
  const tokens = [
    "local-test-token,admin,1,system:masters",
    "alice-token,alice,2,admins",
    "bob-token,bob,3,admins",
    "nobody-token,nobody,4,visitors",
    `${idToken("held", 2120)},oidc-held,5,admins`,
    `${idToken("refreshed", 2120)},oidc-refreshed,6,admins`,
  ];
  Deno.writeTextFileSync(`${dir}/tokens.csv`, tokens.join("\n"));
  const rules = [{ level: "Metadata", verbs: ["list"], resources: [{ resources: ["nodes"] }] }];
  Deno.writeTextFileSync(`${dir}/audit.json`, JSON.stringify({ apiVersion: "audit.k8s.io/v1", kind: "Policy", rules }));
  return [
    "--authorization-mode=RBAC",
    `--token-auth-file=${dir}/tokens.csv`,
    `--client-ca-file=${dir}/ca.crt`,
    `--audit-policy-file=${dir}/audit.json`,
    `--audit-log-path=${dir}/audit.log`,
    ...SERVER_CERTIFICATES.map((name) => `--tls-sni-cert-key=${dir}/${name}.crt,${dir}/${name}.key:${name}.test`),
    `--tls-sni-cert-key=${dir}/wildcard.crt,${dir}/wildcard.key:*.wildcard.test`,
    `--tls-sni-cert-key=${dir}/signed.crt,${dir}/signed.key:wrong.test`,
  ];
}

function callerOf(dir: string, fronts: Fronts, label: string): Caller | undefined {
  const lines = Deno.readTextFileSync(`${dir}/audit.log`).split("\n");
  const line = lines.findLast((text) => text.includes(`labelSelector=${label}`) && text.includes('"code":200'));
  if (line === undefined) {
    return undefined;
  }
  const { user, impersonatedUser, sourceIPs } = JSON.parse(line);
  const through = fronts.proxyAt(sourceIPs.at(-1));
  return { user: user.username, ...impersonatedUser && { as: impersonatedUser }, ...through && { through } };
}

export async function startLab(): Promise<Lab> {
  const dir = await Deno.makeTempDir();
  await output("bash", [fileURLToPath(new URL("pki.sh", import.meta.url)), dir]);
  const api = await ApiServer.start({ flags: writeServerFiles(dir) });
  const binding = "create clusterrolebinding admins --clusterrole=cluster-admin --group=admins --user=bob";
  await api.kubectl(binding.split(" "));
  await Deno.copyFile(api.caFile, `${dir}/server.crt`);
  await Deno.writeTextFile(`${dir}/bob.token`, "bob-token\n");
  const fronts = await startFronts(api, dir);
  return {
    dir,
    url: api.url,
    fronts,
    data: (name) => Deno.readFileSync(`${dir}/${name}`).toBase64(),
    callerOf: (label) => callerOf(dir, fronts, label),
    async [Symbol.asyncDispose]() {
      await fronts[Symbol.asyncDispose]();
      await api[Symbol.asyncDispose]();
      await Deno.remove(dir, { recursive: true });
    },
  };
}
