import assert from "node:assert/strict";
import { KubeletClient } from "@kube-ts/kubelet-client";
import { KubeletSimulator } from "@kube-ts/kubelet-client/testing";
import { createHandler, kubeletPodSource, ServiceProxy, ServiceRegistry } from "@kube-ts/service-storage";

const services = new ServiceRegistry();
const created = await createHandler(services)(
  new Request("http://127.0.0.1/api/v1/namespaces/default/services", {
    method: "POST",
    headers: { "content-type": "application/yaml" },
    body: "metadata: { name: web }\nspec: { type: NodePort, ports: [{ port: 80 }] }",
  }),
);
assert.equal(created.status, 201);
const { spec } = await services.get("web");
assert.match(`${spec.clusterIP}:${spec.ports?.[0]?.nodePort}`, /^10\.96\.\d+\.\d+:3\d{4}$/);

// The kubelet vouches for the pod, and its own port plays the pod's server.
const server = await new KubeletSimulator({ pods: [{ name: "web-0" }] }).listen(), client = new KubeletClient();
const address = { ip: "127.0.0.1", targetRef: { kind: "Pod", namespace: "default", name: "web-0" } };
const subsets = [{ addresses: [address], ports: [{ port: server.port }] }];
const endpoints = { get: () => Promise.resolve({ subsets }) };
const proxy = new ServiceProxy(services, { endpoints, pods: kubeletPodSource(client.at(server.url)) });
assert.equal(await (await proxy.forward("web", new Request("http://127.0.0.1/healthz"))).text(), "ok");

for (const each of [proxy, client, server, services]) await each.close();
console.log("job done");
