/** A simulated cluster of two nodes, with a client whose requests a test can watch and spoil. */
import { KubeletClient } from "../mod.ts";
import { ApiServerSimulator, KubeletSimulator } from "../testing.ts";

export const SHOP = { app: "shop" };
export const main = (pod: string) => ({ namespace: "default", pod, container: "main" });

type Interceptor = (url: URL, pass: () => Promise<Response>) => Response | Promise<Response>;

export function simulatedCluster() {
  const node1 = new KubeletSimulator({
    pods: [{ name: "web", labels: SHOP, containers: ["main", "side"] }, { name: "other" }],
  });
  const node2 = new KubeletSimulator({
    nodeName: "node2",
    pods: [{ name: "cart", labels: SHOP }, { name: "far", namespace: "x", labels: SHOP }],
  });
  const api = new ApiServerSimulator({ kubelets: [node1, node2] });
  const fetch = async (url: string, init: RequestInit): Promise<Response> => {
    lab.requests.push(new URL(url));
    return await lab.intercept(new URL(url), () => api.handler(new Request(url, init)));
  };
  const client = new KubeletClient({ apiServer: { url: "http://127.0.0.1", fetch } });
  const lab = {
    node1,
    node2,
    api,
    client,
    requests: [] as URL[],
    intercept: ((_url, pass) => pass()) as Interceptor,
    [Symbol.asyncDispose]: () => client.close(),
  };
  return lab;
}

export function forbidden(resource: string): Response {
  return Response.json({ message: `User "u" cannot get resource "${resource}"` }, { status: 403 });
}
