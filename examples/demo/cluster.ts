/** The four packages, wired together. Only the addresses that they are given are simulated. */
import { type Cloud, createCloud, type Node } from "@kube-ts/azure-cloud";
import { KubeletClient } from "@kube-ts/kubelet-client";
import {
  createHandler,
  kubeletPodSource,
  ServiceProxy,
  ServiceRegistry,
  type Store,
  tokenAuthenticator,
} from "@kube-ts/service-storage";
import { NODE_NAME, type Simulators } from "./simulators.ts";

export interface Cluster extends AsyncDisposable {
  services: ServiceRegistry;
  cloud: Cloud;
  /** The cluster's Nodes. It starts with none. */
  nodes: Node[];
  /** Calls the Service API over HTTP, at a path below the `default` namespace. */
  api(method: string, path: string, body?: object): Promise<Response>;
}

/** Closing the cluster closes its store, which is a new memory store by default. */
export async function startCluster({ azure, imds, network }: Simulators, store?: Store): Promise<Cluster> {
  await using stack = new AsyncDisposableStack();
  const nodes: Node[] = [];

  // azure-cloud asks azure-imds about the local machine, and for the tokens of its managed identity.
  const config = azure.config({
    aadClientId: "",
    aadClientSecret: "",
    useManagedIdentityExtension: true,
    useInstanceMetadata: true,
    instanceMetadataEndpoint: imds.url,
    loadBalancerBackendPoolConfigurationType: "nodeIP",
  });
  const cloud = stack.use(await createCloud({ config, hostname: NODE_NAME, env: () => undefined }));

  // service-storage asks kubelet-client whether an endpoint's address really is its pod's.
  const findNode = (name: string) => Promise.resolve(nodes.find((node) => node.metadata?.name === name));
  const kubelets = stack.use(new KubeletClient({ nodes: findNode, https: false, dial: network.dial }));
  const services = stack.use(new ServiceRegistry({ store }));
  const pods = kubeletPodSource(kubelets);
  const proxy = stack.use(new ServiceProxy(services, { pods, transport: { dial: network.dial } }));

  const token = crypto.randomUUID();
  const authenticate = tokenAuthenticator(new Map([[token, { name: "demo" }]]));
  const handler = createHandler(services, { authenticate, proxy });
  const { addr } = stack.use(Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, handler));
  const api: Cluster["api"] = (method, path, body) =>
    fetch(`http://127.0.0.1:${addr.port}/api/v1/namespaces/default/${path}`, {
      method,
      headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
      body: body ? JSON.stringify(body) : null,
    });

  const running = stack.move();
  return { services, cloud, nodes, api, [Symbol.asyncDispose]: () => running.disposeAsync() };
}
