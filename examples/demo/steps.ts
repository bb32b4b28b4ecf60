/** The life of one LoadBalancer Service. Each step checks what it claims, and throws if that is not so. */
import { deepStrictEqual, ok } from "node:assert";
import type { Service } from "@kube-ts/service-storage";
import type { Cluster } from "./cluster.ts";
import { allocationsOf, NOTHING } from "./allocations.ts";
import { reconcileService, registerNode } from "./reconcile.ts";
import { NODE_NAME, POD, type Simulators } from "./simulators.ts";

export interface Step {
  title: string;
  /** Takes the step, and gives the lines that tell what happened. */
  run(simulators: Simulators, cluster: Cluster): Promise<string[]>;
}

export const WEB = {
  metadata: { name: "web" },
  spec: { type: "LoadBalancer", ports: [{ port: 80, targetPort: POD.port }] },
};
const HELLO = "services/web:80/proxy/hello";

async function textOf(reply: Promise<Response>, status: number): Promise<string> {
  const response = await reply;
  const text = await response.text();
  ok(response.status === status, `The Service API answered ${response.status}, expected ${status}: ${text}`);
  return text;
}

async function serviceOf(reply: Promise<Response>, status = 200): Promise<Service> {
  return JSON.parse(await textOf(reply, status));
}

export const describeNode: Step = {
  title: "azure-cloud learns about its node through azure-imds",
  async run({ azure, nodeIP }, cluster) {
    const { metadata, status } = await registerNode(cluster, NODE_NAME);
    deepStrictEqual(status?.addresses?.find(({ type }) => type === "InternalIP")?.address, nodeIP);
    deepStrictEqual(azure.count({ kind: "read" }), 0, "Resource Manager was asked about the local node");
    return [`${NODE_NAME}: ${Object.values(metadata?.labels ?? {}).join(", ")}, ${nodeIP}`];
  },
};

export const createService: Step = {
  title: "service-storage stores a LoadBalancer Service",
  async run(simulators, cluster) {
    const { spec, status } = await serviceOf(cluster.api("POST", "services", WEB), 201);
    deepStrictEqual(status?.loadBalancer, {});
    deepStrictEqual(await allocationsOf(simulators, cluster), { ...NOTHING, claims: 2 });
    return [`default/web: cluster IP ${spec.clusterIP}, node port ${spec.ports?.[0]?.nodePort}, no external IP yet`];
  },
};

export const giveAddress: Step = {
  title: "azure-cloud gives it an address, which is written to its status",
  async run(simulators, cluster) {
    const writes = () => simulators.azure.count({ kind: "write" });
    await reconcileService(cluster, "web");
    const { status } = await serviceOf(cluster.api("GET", "services/web"));
    const ip = status?.loadBalancer?.ingress?.[0]?.ip;
    const firstWrites = writes();
    ok(ip, "The Service's status has no address");
    deepStrictEqual(await allocationsOf(simulators, cluster), {
      claims: 2,
      publicIPs: [ip],
      loadBalancers: [[simulators.nodeIP]],
      openPorts: ["80"],
    });
    await reconcileService(cluster, "web");
    deepStrictEqual(writes(), firstWrites, "A second pass wrote to Azure");
    return [
      `External IP ${ip}, balanced to ${simulators.nodeIP}, with port 80 open`,
      `${firstWrites} writes to Azure, and none in a second pass`,
    ];
  },
};

export const reachPod: Step = {
  title: "The Service proxy reaches a pod that kubelet-client vouches for",
  async run({ network, nodeIP, podRequests }, { api }) {
    const targetRef = { kind: "Pod", namespace: "default", name: POD.name };
    const subsets = [{ addresses: [{ ip: POD.ip, nodeName: NODE_NAME, targetRef }], ports: [{ port: POD.port }] }];
    await textOf(api("POST", "endpoints", { metadata: { name: "web" }, subsets }), 201);
    const greeting = await textOf(api("GET", HELLO), 200);
    deepStrictEqual(network.dialled, [`${nodeIP}:10250`, `${POD.ip}:${POD.port}`]);
    deepStrictEqual(podRequests.map(({ path, headers }) => [path, headers.get("authorization")]), [["/hello", null]]);
    return [
      `The kubelet at ${nodeIP} confirms that ${POD.name} has ${POD.ip}`,
      `GET ${HELLO}: 200 ${JSON.stringify(greeting)}`,
    ];
  },
};

export const refuseStaleAddress: Step = {
  title: "It refuses the address once another pod has it",
  async run({ kubelet, podRequests }, { api }) {
    const before = podRequests.length;
    kubelet.pods = [{ name: "payroll-0", ip: POD.ip }];
    const { message } = JSON.parse(await textOf(api("GET", HELLO), 503));
    deepStrictEqual(podRequests.length, before, "The request reached the wrong pod");
    return [`GET ${HELLO}: 503 ${message}`];
  },
};

export const deleteService: Step = {
  title: "Deleting the Service frees everything",
  async run(simulators, cluster) {
    const { metadata, spec } = await serviceOf(cluster.api("DELETE", "services/web"));
    ok(metadata.deletionTimestamp, "The Service did not wait for its load balancer to go");
    await reconcileService(cluster, "web");
    await textOf(cluster.api("GET", "services/web"), 404);
    await textOf(cluster.api("GET", "endpoints/web"), 404);
    deepStrictEqual(await allocationsOf(simulators, cluster), NOTHING);
    await textOf(cluster.api("POST", "services?dryRun=All", { metadata: { name: "next" }, spec }), 201);
    return [
      "The load balancer, public IP, security rule and Endpoints are gone",
      `${spec.clusterIP} and port ${spec.ports?.[0]?.nodePort} can be had again`,
    ];
  },
};

export const STEPS: readonly Step[] = [
  describeNode,
  createService,
  giveAddress,
  reachPod,
  refuseStaleAddress,
  deleteService,
];
