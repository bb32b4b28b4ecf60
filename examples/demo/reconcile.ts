/** One pass of what a cloud controller does. For a real cluster, run azure-cloud's `controller` command instead. */
import type { Node } from "@kube-ts/azure-cloud";
import type { Cluster } from "./cluster.ts";

const FINALIZER = "service.kubernetes.io/load-balancer-cleanup";

/** Adds a Ready Node that holds what the provider knows of its machine. */
export async function registerNode({ cloud, nodes }: Cluster, name: string): Promise<Node> {
  const { providerID, instanceType, zone, nodeAddresses } = await cloud.instances.metadata({ metadata: { name } });
  const node = {
    metadata: {
      name,
      labels: { "node.kubernetes.io/instance-type": instanceType, "topology.kubernetes.io/zone": zone },
    },
    spec: { providerID },
    status: { addresses: nodeAddresses, conditions: [{ type: "Ready", status: "True" }] },
  };
  nodes.push(node);
  return node;
}

/** Makes Azure match a LoadBalancer Service. A finalizer keeps the Service for as long as Azure may bill for it. */
export async function reconcileService({ services, cloud, nodes }: Cluster, name: string): Promise<void> {
  let service = await services.get(name);
  const { finalizers = [], deletionTimestamp } = service.metadata;
  const setFinalizers = (finalizers: string[]) =>
    services.update({ ...service, metadata: { ...service.metadata, finalizers } });

  if (deletionTimestamp) {
    await cloud.loadBalancers.delete(service);
    await setFinalizers(finalizers.filter((finalizer) => finalizer !== FINALIZER));
    return;
  }
  if (!finalizers.includes(FINALIZER)) {
    service = await setFinalizers([...finalizers, FINALIZER]);
  }
  const loadBalancer = await cloud.loadBalancers.ensure(service, nodes);
  await services.status.update({ ...service, status: { ...service.status, loadBalancer } });
}
