import { readFile } from "node:fs/promises";
import { dirname } from "node:path";
import process from "node:process";
import { KubeConfig } from "@kubernetes/client-node";
import { decodeText } from "../config/document.ts";
import { messageOf } from "../runtime/error.ts";
import { UsageError } from "./usage.ts";

/**
 * The kubeconfig at `path`, or else the pod's service account. Never `~/.kube/config`: a program that deletes Nodes
 * does not run against whichever cluster happens to be current.
 */
export async function loadKubeConfig(path: string | undefined): Promise<KubeConfig> {
  const kubeConfig = new KubeConfig();
  if (path === undefined) {
    if (!process.env.KUBERNETES_SERVICE_HOST) throw new UsageError("Outside a pod, --kubeconfig FILE is needed");
    kubeConfig.loadFromCluster();
    return kubeConfig;
  }
  const refusal = (why: string) => new Error(`Cannot use kubeconfig ${JSON.stringify(path)}: ${why}`);
  try {
    kubeConfig.loadFromString(decodeText(await readFile(path)));
  } catch (error) {
    // A YAML error quotes the lines around it, which may hold a token.
    const { name, mark } = Object(error);
    if (name !== "YAMLException") throw refusal(messageOf(error));
    throw refusal(`it is not valid YAML${mark ? ` (line ${mark.line + 1})` : ""}`);
  }
  kubeConfig.makePathsAbsolute(dirname(path));
  if (!kubeConfig.getCurrentCluster()) throw refusal("its current-context names no cluster");
  return kubeConfig;
}
