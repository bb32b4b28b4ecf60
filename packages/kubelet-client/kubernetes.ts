/**
 * Builds a client from a kubeconfig or a pod's service account. This entry point loads `@kubernetes/client-node`, and
 * needs `--allow-env`, `--allow-read` and `--allow-sys`, and `--allow-run` for an exec plugin.
 *
 * @module
 */
import type { KubeConfig } from "@kubernetes/client-node";
import { KubeletClient, type KubeletClientOptions } from "./client.ts";
import { apiServerOf, authorityOf, currentContext, identityOf } from "./kubeconfig/convert.ts";
import { loadInCluster, loadKubeConfig } from "./kubeconfig/load.ts";
import { Deadline, DEFAULT_TIMEOUT_MS } from "./transport/deadline.ts";

/**
 * Options of {@linkcode inCluster}. With `via: "direct"`, kubelets are sent the cluster's credentials and are verified
 * by the cluster's CA, unless `token`, `tokenFile` or `tls` give others. The cluster's `insecure-skip-tls-verify`,
 * `tls-server-name` and `proxy-url` apply only to the API server.
 */
export interface ClusterOptions extends Omit<KubeletClientOptions, "apiServer"> {
  /** Stops the wait for a credential plugin. */
  signal?: AbortSignal | undefined;
}

/** A `KubeConfig` of `@kubernetes/client-node`. Its custom authenticators and plugin policy are honoured. */
export interface KubeConfigLike {
  /** The name of the context to use. */
  getCurrentContext(): string;
  /** Makes one of client-node's API clients. */
  makeApiClient(api: never): unknown;
  /** Runs its credential plugins. */
  applyToHTTPSOptions(options: never): Promise<void>;
}

/** Options of {@linkcode fromKubeConfig}. */
export interface KubeConfigOptions extends ClusterOptions {
  /** A file, or a loaded `KubeConfig`. Default: `$KUBECONFIG`, `~/.kube/config`, or else the pod's service account. */
  kubeconfig?: string | KubeConfigLike | undefined;
  /** The context to take from the files. Default: the current one. */
  context?: string | undefined;
}

async function build(config: KubeConfig, options: ClusterOptions): Promise<KubeletClient> {
  const { cluster, user } = currentContext(config);
  const deadline = new Deadline([options.signal], options.timeoutMs ?? DEFAULT_TIMEOUT_MS);
  const identity = await identityOf(config, user, deadline.signal).finally(() => deadline.release());
  const apiServer = { ...apiServerOf(cluster, identity), allowTokenOverHttp: options.allowTokenOverHttp };
  if (options.via !== "direct") return new KubeletClient({ ...options, apiServer });

  const given = Object.fromEntries(Object.entries(options.tls ?? {}).filter(([, value]) => value !== undefined));
  const ownTrust = (given.caData ?? given.caFile) !== undefined || given.insecureSkipVerify === true;
  const ownIdentity = (options.token ?? options.tokenFile ?? given.certData ?? given.certFile) !== undefined;
  const tls = { ...ownTrust ? {} : authorityOf(cluster), ...ownIdentity ? {} : identity.tls, ...given };
  return new KubeletClient({ ...options, ...ownIdentity ? {} : identity, tls, apiServer });
}

/**
 * Makes a client for a kubeconfig's context. Calls go through the API server unless `via` is `direct`.
 * Tokens, token files, client certificates, exec plugins and auth providers work; basic authentication and
 * impersonation are refused by name.
 *
 * @example
 * ```ts ignore
 * import { fromKubeConfig } from "@kube-ts/kubelet-client/kubernetes";
 *
 * await using client = await fromKubeConfig({ context: "staging" });
 * console.log(await client.node("node1").healthz());
 * ```
 */
export async function fromKubeConfig(options: KubeConfigOptions = {}): Promise<KubeletClient> {
  const { kubeconfig, context } = options;
  if (typeof kubeconfig !== "object") return await build(await loadKubeConfig(kubeconfig, context), options);
  if (context !== undefined) throw new TypeError("Cannot choose a context of a loaded KubeConfig: set its current one");
  return await build(kubeconfig as KubeConfig, options);
}

/**
 * Makes a client with the service account of the pod that it runs in, and follows the token's rotation.
 *
 * @example
 * ```ts ignore
 * import { inCluster } from "@kube-ts/kubelet-client/kubernetes";
 *
 * await using client = await inCluster({ via: "direct" });
 * console.log(await client.node("node1").statsSummary());
 * ```
 */
export async function inCluster(options: ClusterOptions = {}): Promise<KubeletClient> {
  return await build(loadInCluster(), options);
}

/**
 * Reads a kubeconfig as kubectl does, for use with client-node itself. Unlike client-node's own loader it follows
 * `tokenFile`, reads UTF-16, and keeps the file's secrets out of its errors.
 */
export function readKubeConfig(
  { kubeconfig, context }: { kubeconfig?: string | undefined; context?: string | undefined } = {},
): Promise<KubeConfigLike> {
  return loadKubeConfig(kubeconfig, context);
}
