/** The operator's own kind, and the objects that it makes for each one. */
import type { V1EndpointSlice, V1ObjectMeta, V1Service } from "@kubernetes/client-node";

export const API = { group: "example.com", version: "v1", plural: "externalservices" };
export const MANAGER = "external-service-operator";

export interface ExternalServiceStatus {
  observedGeneration?: number | undefined;
  clusterIP?: string | undefined;
  /** Why the spec could not be carried out. */
  error?: string | undefined;
}

/** Servers outside the cluster, such as a database, that pods should reach by a Service's name. */
export interface ExternalService {
  apiVersion: "example.com/v1";
  kind: "ExternalService";
  metadata: { name: string; namespace: string; uid: string; generation: number; deletionTimestamp?: string };
  spec: { addresses: string[]; port: number };
  status?: ExternalServiceStatus;
}

/** The owner reference has the garbage collector delete the object with its ExternalService. */
function ownedBy({ apiVersion, kind, metadata: { name, namespace, uid } }: ExternalService): V1ObjectMeta {
  const ownerReferences = [{ apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true }];
  return { name, namespace, ownerReferences };
}

export function serviceFor(owner: ExternalService): V1Service {
  return { apiVersion: "v1", kind: "Service", metadata: ownedBy(owner), spec: { ports: [{ port: owner.spec.port }] } };
}

export function endpointSliceFor(owner: ExternalService): V1EndpointSlice {
  const labels = {
    "kubernetes.io/service-name": owner.metadata.name,
    "endpointslice.kubernetes.io/managed-by": MANAGER,
  };
  return {
    apiVersion: "discovery.k8s.io/v1",
    kind: "EndpointSlice",
    metadata: { ...ownedBy(owner), labels },
    addressType: "IPv4",
    endpoints: owner.spec.addresses.map((address) => ({ addresses: [address] })),
    ports: [{ port: owner.spec.port }],
  };
}
