import type { ApiServerOptions } from "@kube-ts/kubelet-client";
import type { DashboardOptions } from "./handler.ts";

export interface Settings extends DashboardOptions {
  apiServer: ApiServerOptions;
}

const LOOPBACK = ["127.0.0.1", "localhost", "[::1]"];

/** Takes PEM, or its base64 as a kubeconfig or Secret holds it. */
function pemOf(text: string): string {
  let pem = text.replaceAll("\\n", "\n");
  try {
    pem = atob(text);
  } catch { /* It is not base64. */ }
  if (pem.includes("-----BEGIN CERTIFICATE-----")) {
    return pem;
  }
  throw new Error("KUBE_CA must hold a certificate, as PEM or as PEM in base64");
}

/** Throws an error that names the variable at fault, and never its value. */
export function readSettings(env: (name: string) => string | undefined): Settings {
  const setting = (name: string) => env(name)?.trim() || undefined;
  const password = setting("DASHBOARD_PASSWORD") ?? "";
  if (password.length < 16) {
    throw new Error("set DASHBOARD_PASSWORD to a secret of at least 16 characters");
  }

  const url = URL.parse(setting("KUBE_API_URL") ?? "");
  const isLocal = url?.protocol === "http:" && LOOPBACK.includes(url.hostname);
  if (!url || (url.protocol !== "https:" && !isLocal)) {
    throw new Error("set KUBE_API_URL to the API server's https:// address; http:// will do only on loopback");
  }
  const token = setting("KUBE_TOKEN");
  const ca = setting("KUBE_CA");
  if (!token && !isLocal) {
    throw new Error("set KUBE_TOKEN to a token for the API server");
  }
  return {
    apiServer: { url, token, tls: { caData: ca && pemOf(ca) }, allowTokenOverHttp: isLocal },
    password,
    clusterName: setting("CLUSTER_NAME") ?? url.host,
    labelSelector: setting("NODE_SELECTOR"),
  };
}
