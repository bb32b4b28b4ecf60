import type { Caller, Lab } from "./lab.ts";

/** A kubeconfig, and what must come of it. */
export interface Form {
  name: string;
  /** Fields to add to a cluster that works. `undefined` takes a field out. */
  cluster?: Record<string, unknown>;
  /** Default: alice's token. */
  user?: Record<string, unknown>;
  /** Gives the files of `$KUBECONFIG` in place of the one that `cluster` and `user` describe. */
  files?: (config: Record<string, unknown>) => (string | Uint8Array)[];
  env?: Record<string, string>;
  /** Who gets in, or else what kubectl's refusal and ours must each say. */
  outcome: Caller | { kubectl: RegExp; ours: RegExp };
  /** Both must print this to standard error. */
  prints?: string;
  /** Both must leave this in the kubeconfig. */
  saves?: string;
  /** Both must give the exec plugin the same `KUBERNETES_EXEC_INFO`. */
  comparesExecInfo?: boolean;
}

export const ALICE = { user: "alice" };
export const BOB = { user: "bob" };
export const UNAUTHORIZED = { kubectl: /must be logged in|provide credentials/, ours: /^Unauthorized/m };

export function refused(kubectl: RegExp, ours: RegExp): Form["outcome"] {
  return { kubectl, ours };
}

export function configOf(lab: Lab, { cluster, user = { token: "alice-token" } }: Form): Record<string, unknown> {
  return {
    "apiVersion": "v1",
    "kind": "Config",
    "current-context": "main",
    "clusters": [{ name: "lab", cluster: { "server": lab.url, "certificate-authority": "server.crt", ...cluster } }],
    "users": [{ name: "me", user }],
    "contexts": [{ name: "main", context: { cluster: "lab", user: "me" } }],
  };
}
