/** CPU and memory: what is used, and what is allowed. */
import { type Container, parseQuantity, type Pod, type ResourceStats } from "@kube-ts/kubelet-client";

export type Resource = "cpu" | "memory";
export const RESOURCES: readonly Resource[] = ["cpu", "memory"];

/** CPU in cores, and memory in bytes. A figure that was not reported is `undefined`. */
export type Resources = Record<Resource, number | undefined>;

/** What a pod's use is drawn against. */
export interface Allowance {
  kind: "limit" | "request";
  amount: number;
}

export function usedResources({ cpu, memory }: ResourceStats = {}): Resources {
  const nanoCores = cpu?.usageNanoCores;
  const bytes = memory?.workingSetBytes;
  return {
    cpu: nanoCores === undefined ? undefined : Number(nanoCores) / 1e9,
    memory: bytes === undefined ? undefined : Number(bytes),
  };
}

export function amountOf(quantities: Record<string, string> | undefined, resource: Resource): number | undefined {
  const quantity = quantities?.[resource];
  return quantity === undefined ? undefined : parseQuantity(quantity);
}

function sum(amounts: (number | undefined)[]): number {
  return amounts.reduce((total: number, amount) => total + (amount ?? 0), 0);
}

/**
 * The pod's limit, or else its request. Without one for the pod as a whole, it is the sum over the containers and
 * sidecars. A pod with one unlimited container has no limit.
 */
export function allowanceOf({ spec }: Pod, resource: Resource): Allowance | undefined {
  const { resources: podLevel } = spec as Pick<Container, "resources">;
  const sidecars = spec.initContainers?.filter(({ restartPolicy }) => restartPolicy === "Always") ?? [];
  const containers = [...spec.containers, ...sidecars];
  const limits = containers.map(({ resources }) => amountOf(resources?.limits, resource));
  const limit = amountOf(podLevel?.limits, resource) || (limits.every(Boolean) ? sum(limits) : 0);
  if (limit > 0) {
    return { kind: "limit", amount: limit };
  }
  const requests = containers.map(({ resources }) => amountOf(resources?.requests, resource));
  const request = amountOf(podLevel?.requests, resource) || sum(requests);
  return request > 0 ? { kind: "request", amount: request } : undefined;
}
