import type { ServiceRegistry } from "@kube-ts/service-storage";

export const RANGES = { clusterIPRange: "10.96.0.0/16,fd00:96::/108", nodePortRange: "30000-30099" };

/** All that a reader can see of a store whose last Service event is a deletion: objects, use and history. */
export async function contentsOf(registry: ServiceRegistry) {
  const history = [];
  for await (const event of registry.watch({ resourceVersion: "1" })) {
    history.push(event);
    if (event.type === "DELETED") {
      break;
    }
  }
  const used = (await registry.usage()).map(({ used }) => used);
  return { services: await registry.list(), endpoints: await registry.endpoints.list(), used, history };
}
