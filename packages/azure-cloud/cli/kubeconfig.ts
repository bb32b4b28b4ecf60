import { readFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import process from "node:process";
import { KubeConfig } from "@kubernetes/client-node";
import { decodeText, isObject } from "../config/document.ts";
import { parseYaml } from "../config/yaml.ts";
import { messageOf } from "../errors.ts";
import { UsageError } from "./usage.ts";

/**
 * The kubeconfig at `path`, or else the pod's service account. Never `~/.kube/config`: a program that deletes Nodes
 * does not run against whichever cluster happens to be current.
 */
export async function loadKubeConfig(path: string | undefined): Promise<KubeConfig> {
  const kubeConfig = new KubeConfig();
  if (path === undefined) {
    if (!process.env.KUBERNETES_SERVICE_HOST) {
      throw new UsageError("Outside a pod, --kubeconfig FILE is needed");
    }
    kubeConfig.loadFromCluster();
    return kubeConfig;
  }
  try {
    const text = await decodeText(await readFile(path));
    // client-node's own YAML errors quote the lines around them, which may hold a token.
    const document = parseYaml(text.replace(/\r\n?/g, "\n"));
    if (!isObject(document)) {
      throw new Error("it holds no keys and values");
    }
    kubeConfig.loadFromString(JSON.stringify(document, withBooleans));
    kubeConfig.makePathsAbsolute(dirname(path));
    if (!kubeConfig.getCurrentCluster()) {
      throw new Error("its current-context names no cluster");
    }
    const { users } = document as { users?: { name: string; user?: { tokenFile?: string } }[] };
    const tokenFile = users?.find(({ name }) => name === kubeConfig.getCurrentUser()?.name)?.user?.tokenFile;
    if (tokenFile) {
      useTokenFile(kubeConfig, resolve(dirname(path), tokenFile));
    }
  } catch (cause) {
    throw new Error(`Cannot use kubeconfig ${JSON.stringify(path)}: ${messageOf(cause)}`, { cause });
  }
  return kubeConfig;
}

/** `parseYaml` leaves every scalar as text. These are the booleans that client-node reads. */
function withBooleans(key: string, value: unknown): unknown {
  const isFlag = key === "insecure-skip-tls-verify" || key === "provideClusterInfo";
  return isFlag ? /^(true|yes|on|y)$/i.test(String(value)) : value;
}

/** client-node ignores `tokenFile`. It is read for each request, because such tokens rotate. */
function useTokenFile(kubeConfig: KubeConfig, path: string): void {
  kubeConfig.addAuthenticator({
    isAuthProvider: () => true,
    async applyAuthentication(_user, options) {
      const token = (await decodeText(await readFile(path))).trim();
      options.headers = { ...options.headers, Authorization: `Bearer ${token}` };
    },
  });
}
