import { printable } from "../errors.ts";
import { type Kubeconfig, type Selection, unusable } from "./types.ts";

/**
 * The cluster, user and namespace of the current context.
 *
 * @throws {KubeletError} `BadCredentials`, if the context or what it names is missing.
 */
export function selectContext({ currentContext, contexts, clusters, users }: Kubeconfig): Selection {
  const context = contexts.get(currentContext ?? "");
  if (!context) {
    const problem = currentContext ? `it has no context ${JSON.stringify(currentContext)}` : "no context is current";
    const known = printable([...contexts.keys()].join(", ")) || "none";
    throw unusable(`${problem}; it has ${known}`);
  }
  const { cluster: clusterName = "", user: userName = "", namespace } = context;
  const cluster = clusters.get(clusterName);
  if (!cluster?.server) {
    throw unusable(`it has no cluster ${JSON.stringify(clusterName)} with a server`);
  }
  const entry = users.get(userName);
  // kubectl sends no credentials over plain HTTP, so there it does not miss the user.
  if (!entry && userName !== "" && /^https:/i.test(cluster.server)) {
    throw unusable(`it has no user ${JSON.stringify(userName)}`);
  }
  return { clusterName, cluster, userName, user: entry?.user ?? {}, file: entry?.file, namespace };
}
