/** The node that `scripts/with-cluster.sh` has started. */
import { KubeletClient, type KubeletClientOptions, type Node } from "@kube-ts/kubelet-client";
import { output } from "../support/program.ts";

export function env(name: string): string {
  const value = Deno.env.get(name);
  if (!value) {
    throw new Error(`${name} is not set: run this under scripts/with-cluster.sh`);
  }
  return value;
}

export const NODE = env("KUBELET_NODE");
export const DIR = env("CLUSTER_DIR");
export const API_SERVER = "https://127.0.0.1:6443";
export const CLUSTER_CA = `${DIR}/pki/ca.crt`;
/** Whether the kubelet has its own certificate, and none of the optional endpoints. */
export const STOCK = env("SERVING") === "self";

export const WEB = { namespace: "default", pod: "web", container: "httpd" };
export const TICK = { namespace: "default", pod: "logger", container: "tick" };
export const CAT = { namespace: "default", pod: "echo", container: "cat" };

export const kubectl = (...args: string[]) => output("kubectl", args);
export const nodeObject: Node = JSON.parse(await kubectl("get", "node", NODE, "-o", "json"));

export type Credentials = Pick<KubeletClientOptions, "token" | "tokenFile" | "tls">;
export const CERTIFICATE: Credentials = { tls: { certFile: env("KUBELET_CERT"), keyFile: env("KUBELET_KEY") } };
export const ALLOWED: Credentials = { tokenFile: env("KUBELET_TOKEN_FILE") };
export const DENIED: Credentials = { tokenFile: env("KUBELET_DENIED_TOKEN_FILE") };

export function direct(credentials: Credentials, more: KubeletClientOptions = {}): KubeletClient {
  const tls = { caFile: env("KUBELET_CA"), ...credentials.tls };
  return new KubeletClient({ ...credentials, nodes: [nodeObject], verifyNodeName: STOCK, tls, ...more });
}

export function proxied(credentials: Credentials): KubeletClient {
  return new KubeletClient({
    apiServer: { ...credentials, url: API_SERVER, tls: { caFile: CLUSTER_CA, ...credentials.tls } },
  });
}

/** Makes a service account with these rules, each a verb and a resource, and gives its token. */
export async function accountWith(name: string, ...rules: [verbs: string, resources: string][]): Promise<string> {
  const metadata = { name };
  const apiVersion = "rbac.authorization.k8s.io/v1";
  const items = [
    { apiVersion: "v1", kind: "ServiceAccount", metadata },
    {
      apiVersion,
      kind: "ClusterRole",
      metadata,
      rules: rules.map(([verbs, resources]) => ({
        apiGroups: [""],
        verbs: verbs.split(","),
        resources: resources.split(","),
      })),
    },
    {
      apiVersion,
      kind: "ClusterRoleBinding",
      metadata,
      roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name },
      subjects: [{ kind: "ServiceAccount", name, namespace: "default" }],
    },
  ];
  const input = JSON.stringify({ apiVersion: "v1", kind: "List", items });
  await output("kubectl", ["apply", "--validate=false", "-f", "-"], { input });
  return (await kubectl("create", "token", name)).trim();
}
