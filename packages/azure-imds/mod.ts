/**
 * A client for Azure's Instance Metadata Service: instance and load balancer metadata, managed-identity tokens,
 * scheduled events and the attested document. Start with {@linkcode ImdsClient}.
 *
 * @module
 */
export type { AttestedClaims, AttestedDocument, AttestedDocumentOptions } from "./attested/document.ts";
export { type CacheGetOptions, type CacheRead, TimedCache, type TimedCacheOptions } from "./cache/timed_cache.ts";
export { ImdsClient } from "./client/client.ts";
export { DEFAULT_ENDPOINT, type ImdsClientOptions } from "./client/options.ts";
export type { EventChange } from "./events/changes.ts";
export type { ScheduledEvent, ScheduledEvents } from "./events/event.ts";
export type { WatchEventsOptions } from "./events/watch.ts";
export type {
  AbortSignalLike,
  AccessToken,
  GetTokenOptions,
  IdentityOptions,
  TokenCredential,
} from "./identity/credential.ts";
export type { ComputeMetadata } from "./instance/compute.ts";
export type { AddressMapping, InboundRule, LoadBalancerMetadata } from "./instance/load_balancer.ts";
export type { IpAddress, NetworkFamily, NetworkInterface, NetworkMetadata } from "./instance/network.ts";
export type { InstanceMetadata, ReadOptions } from "./instance/reader.ts";
export { type Clock, systemClock } from "./time/clock.ts";
export type { CallOptions } from "./time/deadline.ts";
export type { Fetch } from "./transport/direct_fetch.ts";
export { ImdsError, type ImdsErrorOptions, type ImdsErrorReason, isNotFound, isRetriable } from "./errors.ts";
export type { Logger } from "./transport/transport.ts";
