import process from "node:process";
import { readTextFile } from "../credentials/text_file.ts";
import { KubeletError } from "../errors.ts";
import { joinHostPort } from "../transport/request.ts";
import type { Environment, Kubeconfig } from "./types.ts";

const SERVICE_ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount";
/** The ports that client-node takes for plain HTTP, such as that of `kubectl proxy`. */
const PLAIN_PORTS = ["80", "8001", "8080"];

async function podNamespace({ POD_NAMESPACE }: Environment): Promise<string | undefined> {
  const mounted = await readTextFile(`${SERVICE_ACCOUNT}/namespace`, "namespace").catch(() => "");
  return POD_NAMESPACE || mounted.trim() || undefined;
}

/**
 * The service account of the pod that this process runs in, as a kubeconfig. Its names are client-node's.
 *
 * @throws {KubeletError} `BadCredentials`, outside a pod.
 */
export async function inClusterKubeconfig(environment: Environment = process.env): Promise<Kubeconfig> {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = environment;
  if (!host || !port) {
    const detail = "Cannot use in-cluster credentials: KUBERNETES_SERVICE_HOST and KUBERNETES_SERVICE_PORT are not set";
    throw new KubeletError("BadCredentials", detail);
  }
  const scheme = PLAIN_PORTS.includes(port) ? "http" : "https";
  const server = `${scheme}://${joinHostPort(host, Number(port))}`;
  const context = { cluster: "inCluster", user: "inClusterUser", namespace: await podNamespace(environment) };
  return {
    currentContext: "inClusterContext",
    clusters: new Map([[context.cluster, { server, "certificate-authority": `${SERVICE_ACCOUNT}/ca.crt` }]]),
    users: new Map([[context.user, { user: { tokenFile: `${SERVICE_ACCOUNT}/token` } }]]),
    contexts: new Map([["inClusterContext", context]]),
  };
}
