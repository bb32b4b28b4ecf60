import { Buffer } from "node:buffer";
import { type Clock, systemClock } from "@kube-ts/azure-imds";
import { unlessMissing } from "../arm/resource_client.ts";
import type { Node } from "../nodes/node.ts";
import type { Cloud } from "../provider/cloud.ts";
import type { EventRecorder } from "../provider/events.ts";
import { AzureError, hasReason, isRetriable, messageOf } from "../runtime/error.ts";
import { type CallOptions, type Logger, withDeadline } from "../runtime/waiting.ts";
import { type KubeApi, kubeApi, type KubeConfigLike } from "./api.ts";
import { KubeEventRecorder } from "./event_recorder.ts";
import { Informer } from "./informer.ts";
import { PATHS } from "./paths.ts";

/** Options of {@linkcode connectCluster}. `timeoutMs` defaults to five minutes; `Infinity` waits for ever. */
export interface ConnectClusterOptions extends CallOptions {
  /** Feed `cloud.nodes` from an informer. Default `true`; turn it off to feed the cache yourself. */
  watchNodes?: boolean | undefined;
  /** Told of lost watches, failed reads of the secret, and events that could not be written. Default: nobody. */
  logger?: Logger | undefined;
  /** Drives the waits between attempts. Default: the real clock. */
  clock?: Clock | undefined;
}

/** A provider's link to its cluster. */
export interface ClusterConnection extends AsyncDisposable {
  /** Records Kubernetes Events, as the provider does. */
  readonly events: EventRecorder;
  /** Ends the watch and writes the last events. The node cache then counts as not synced. The provider stays open. */
  close(): Promise<void>;
}

const SECRET_PATH = "/api/v1/namespaces/kube-system/secrets/azure-cloud-provider";
const SECRET_RETRY_MS = 2000;

/**
 * Connects a provider to a cluster: reads the config secret, records events and keeps `cloud.nodes` up to date.
 * It resolves once the provider has a configuration, waiting for the secret if there is no other, and has every node.
 *
 * RBAC: `get` on secret `kube-system/azure-cloud-provider`; `list` and `watch` on nodes; `create` and `patch` on events.
 *
 * @example
 * ```ts ignore
 * import { KubeConfig } from "npm:@kubernetes/client-node@2";
 * import { createCloud } from "@kube-ts/azure-cloud";
 * import { connectCluster } from "@kube-ts/azure-cloud/kubernetes";
 *
 * const kubeConfig = new KubeConfig();
 * kubeConfig.loadFromDefault();
 * await using cloud = await createCloud({ logger: console });
 * await using connection = await connectCluster(cloud, kubeConfig);
 * console.log(cloud.nodes.activeZones());
 * ```
 */
export async function connectCluster(
  cloud: Cloud,
  kubeConfig: KubeConfigLike,
  options: ConnectClusterOptions = {},
): Promise<ClusterConnection> {
  return await connect(cloud, kubeApi(kubeConfig), options);
}

/** {@linkcode connectCluster}, over any transport. */
export async function connect(
  cloud: Cloud,
  api: KubeApi,
  options: ConnectClusterOptions = {},
): Promise<ClusterConnection> {
  const { watchNodes = true, logger, clock = systemClock, signal, timeoutMs = 300_000 } = options;
  const events = new KubeEventRecorder(api, { logger, clock });
  let lastFailure = "";
  const noting: Logger = {
    warn(message, fields) {
      lastFailure = String(fields?.error);
      logger?.warn(message, fields);
    },
  };
  const informer = new Informer<Node>(api, PATHS.nodes, { logger: noting, clock });
  informer.onChange((_previous, current, name) => current ? cloud.nodes.set(current) : cloud.nodes.delete(name));
  const close = async () => {
    if (watchNodes) cloud.nodes.expectInformer();
    await Promise.all([informer.close(), events.close()]);
  };
  try {
    await withDeadline("get the cloud config and the nodes from the cluster", { signal, timeoutMs }, async (signal) => {
      if (watchNodes) cloud.nodes.expectInformer();
      const readSecret = (signal: AbortSignal) => awaitSecret(api, { clock, logger: noting, signal });
      const initialize = () => cloud.initialize({ events, readSecret, signal, timeoutMs: Infinity });
      await initialize();
      while (!cloud.isConfigured) {
        await clock.sleep(SECRET_RETRY_MS, signal);
        await initialize();
      }
      if (!watchNodes) return;
      await informer.start(signal);
      cloud.nodes.replace(informer.list());
    });
  } catch (error) {
    await close();
    if (!hasReason(error, "Timeout")) throw error;
    const why = cloud.isConfigured ? lastFailure : "secret kube-system/azure-cloud-provider gave no usable config";
    throw new AzureError("Timeout", `${messageOf(error)}${why && `: ${why}`}`, { cause: error });
  }
  return { events, close, [Symbol.asyncDispose]: close };
}

/** Outwaits a passing failure. Going on without the secret would leave half a config in force for good. */
async function awaitSecret(
  api: KubeApi,
  { clock, logger, signal }: { clock: Clock; logger: Logger; signal: AbortSignal },
): Promise<Uint8Array | undefined> {
  for (;;) {
    try {
      const secret = await api.request<{ data?: Record<string, string> }>(SECRET_PATH, { signal }).catch(unlessMissing);
      const encoded = secret?.data?.["cloud-config"];
      return encoded ? Buffer.from(encoded, "base64") : undefined;
    } catch (error) {
      if (signal.aborted || !isRetriable(error)) throw error;
      logger.warn("Cannot read the config secret; trying again", { error: messageOf(error) });
      await clock.sleep(SECRET_RETRY_MS, signal);
    }
  }
}
