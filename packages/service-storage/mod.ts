/**
 * kube-apiserver's Service registry as a library: the same defaults, validation, allocation, watches and server-side
 * apply, with or without HTTP. Durable stores are under `/sqlite`, `/kv` and `/etcd`.
 *
 * ```ts
 * import { ServiceRegistry } from "@kube-ts/service-storage";
 *
 * const services = new ServiceRegistry();
 * const web = await services.create({ metadata: { name: "web" }, spec: { ports: [{ port: 80 }] } });
 * console.log(web.spec.clusterIP);
 * ```
 *
 * @module
 */
export type { RangeUsage } from "./allocation/ledger.ts";
export type { RangeKind } from "./allocation/ranges.ts";
export type * from "./kinds/endpoints/types.ts";
export type {
  ApiObject,
  Input,
  ManagedFieldsEntry,
  ObjectList,
  ObjectMeta,
  OwnerReference,
  Resource,
  ResourceMeta,
} from "./api/meta.ts";
export type * from "./kinds/service/types.ts";
export * from "./errors.ts";
export { type Authenticator, type Authorizer, tokenAuthenticator, type User } from "./http/access.ts";
export { createHandler, type HandlerOptions } from "./http/handler.ts";
export type { RequestAttributes } from "./api/attributes.ts";
export type { AdmissionRequest, Admitter } from "./http/exchange.ts";
export type { ServedRegistry } from "./registry/catalog.ts";
export * from "./proxy/service_proxy.ts";
export * from "./proxy/sources.ts";
export type * from "./registry/options.ts";
export type { ResourceRegistry } from "./registry/resource_registry.ts";
export * from "./control_plane/service_registry.ts";
export { memoryStore } from "./stores/memory.ts";
export type {
  CallOptions,
  Change,
  Entry,
  Page,
  PageOptions,
  Store,
  StoreOptions,
  StoreWatchOptions,
  Write,
} from "./stores/store.ts";
export type { Table, TableOptions } from "./table/table.ts";
export { toTable } from "./control_plane/to_table.ts";
