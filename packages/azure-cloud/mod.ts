/**
 * The Kubernetes cloud provider for Azure: instances, zones, routes, load balancers and disks, over one thin client
 * of Azure Resource Manager. Start with {@linkcode createCloud}.
 *
 * @module
 */
export type { ApiVersions } from "./arm/api_versions.ts";
export type * from "./arm/client_types.ts";
export type * from "./arm/compute_resources.ts";
export type { RequestMetric } from "./arm/metric.ts";
export type * from "./arm/network_resources.ts";
export type * from "./arm/resource.ts";
export type { CachedReader, ReadOptions } from "./arm/resource_cache.ts";
export {
  type ChildRef,
  type GroupRef,
  type ParentRef,
  parseResourceId,
  type ResourceId,
  type ResourceRef,
} from "./arm/resource_id.ts";
export type * from "./arm/storage_resources.ts";
export type * from "./config/config.ts";
export type { LabelSelector, LabelSelectorRequirement } from "./config/label_selector.ts";
export {
  type ConfigSource,
  loadConfig,
  type LoadConfigOptions,
  type LoadedConfig,
  redactConfig,
} from "./config/load.ts";
export type { AccessToken, TokenCredential } from "./credentials/credential.ts";
export type { Environment } from "./environment/environment.ts";
export type { InstanceMetadata, Instances } from "./instances/instances.ts";
export type { Zone } from "./instances/zone.ts";
export type { Zones } from "./instances/zones.ts";
export type { ClusterView, EndpointSlice, Namespace } from "./services/cluster_view.ts";
export * from "./load_balancer/mod.ts";
export type { Node, NodeAddress } from "./nodes/node.ts";
export type { NodeCache, NodeSettings } from "./nodes/node_cache.ts";
export { type Cloud, type CloudInterface, createCloud } from "./provider/cloud.ts";
export type { CloudEvent, EventRecorder, ObjectReference } from "./context/events.ts";
export type { CloudOptions, InitializeOptions } from "./provider/options.ts";
export type { NodeRoute, Routes } from "./routes/routes.ts";
export {
  type ArmErrorBody,
  AzureError,
  type AzureErrorOptions,
  type AzureErrorReason,
  type ConfigProblem,
  hasErrorCode,
  isInstanceNotFound,
  isNotFound,
  isPreconditionFailed,
  isRetriable,
  isThrottled,
} from "./errors.ts";
export type { Env } from "./config/host.ts";
export type { CallOptions } from "./async/deadline.ts";
export type { Logger } from "./logging/logger.ts";
export * from "./storage/mod.ts";
export type { CacheRead, Clock } from "@kube-ts/azure-imds";
