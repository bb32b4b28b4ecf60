/**
 * The provider's link to a Kubernetes cluster. Credentials come from a `KubeConfig` of `@kubernetes/client-node`,
 * which needs all of `--allow-env`.
 *
 * @module
 */
export type { KubeConfigLike } from "./cluster/api.ts";
export { type ClusterConnection, connectCluster, type ConnectClusterOptions } from "./cluster/connect.ts";
export * from "./controller/mod.ts";
