/** Kubeconfigs and exec plugins for this package's tests. */
import type { Cluster, Selection, User } from "../kubeconfig/types.ts";

export const BETA = "client.authentication.k8s.io/v1beta1";

export function selectionOf(user: User, cluster: Cluster = {}): Selection {
  return { clusterName: "k", cluster, userName: "u", user, namespace: undefined };
}

/** The text of a kubeconfig with one context. */
export function kubeconfigText(cluster: object, user: object, context: object = {}): string {
  return JSON.stringify({
    "current-context": "c",
    "contexts": [{ name: "c", context: { cluster: "k", user: "u", ...context } }],
    "clusters": [{ name: "k", cluster }],
    "users": [{ name: "u", user }],
  });
}

/** What a plugin prints. */
export function execCredential(status: object): string {
  return JSON.stringify({ apiVersion: BETA, kind: "ExecCredential", status });
}

/** An exec plugin that is a shell script. Its arguments are `$0`, `$1` and so on. */
export function shellPlugin(script: string, ...args: string[]) {
  return { apiVersion: BETA, command: "sh", args: ["-c", script, ...args], interactiveMode: "Never" };
}

/** A temporary folder. */
export function scratchFolder() {
  const dir = Deno.makeTempDirSync();
  return {
    dir,
    /** Writes a file, and gives its path. */
    write(name: string, content: string | Uint8Array): string {
      Deno.writeFileSync(`${dir}/${name}`, typeof content === "string" ? new TextEncoder().encode(content) : content);
      return `${dir}/${name}`;
    },
    read: (name: string) => Deno.readTextFileSync(`${dir}/${name}`),
    [Symbol.dispose]: () => Deno.removeSync(dir, { recursive: true }),
  };
}
