/**
 * A control plane without pods: Services and the kinds that kube-proxy, CoreDNS, Helm and operators need beside them.
 *
 * ```ts
 * import { createHandler } from "@kube-ts/service-storage";
 * import { ControlPlane } from "@kube-ts/service-storage/control-plane";
 *
 * await using plane = new ControlPlane();
 * await plane.reconcile();
 * const response = await createHandler(plane)(new Request("http://localhost/api/v1/namespaces"));
 * console.log(await response.json());
 * ```
 *
 * @module
 */
export { ControlPlane, type ControlPlaneOptions, type RegistryWithStatus } from "./control_plane/control_plane.ts";
export type { GarbageCollection } from "./control_plane/controllers.ts";
export type { ConfigMap } from "./kinds/config_map/types.ts";
export type { CustomResource } from "./kinds/custom_resource/definition.ts";
export type {
  CustomResourceColumn,
  CustomResourceDefinition,
  CustomResourceNames,
  CustomResourceVersion,
} from "./kinds/custom_resource_definition/types.ts";
export type {
  EndpointConditions,
  EndpointHints,
  EndpointSliceObject,
  SliceEndpoint,
  SlicePort,
} from "./kinds/endpoint_slice/types.ts";
export type { Event, EventDetails, EventSeries, EventSource, EventsV1Event } from "./kinds/event/types.ts";
export type { Lease, LeaseSpec } from "./kinds/lease/types.ts";
export type { Namespace, NamespaceCondition } from "./kinds/namespace/types.ts";
export type {
  Node,
  NodeAddress,
  NodeCondition,
  NodeSpec,
  NodeStatus,
  NodeSystemInfo,
  Taint,
} from "./kinds/node/types.ts";
export type { Secret } from "./kinds/secret/types.ts";
