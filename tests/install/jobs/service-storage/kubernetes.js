import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { KubeConfig } from "@kubernetes/client-node";
import { ServiceProxy, ServiceRegistry } from "@kube-ts/service-storage";
import { clusterSources } from "@kube-ts/service-storage/kubernetes";

const metadata = { namespace: "default", name: "web-0" }, ip = "127.0.0.2";
const pod = { metadata, status: { podIP: ip, podIPs: [{ ip }] } };
const subsets = [{ addresses: [{ ip, targetRef: { kind: "Pod", ...metadata } }], ports: [{ port: 8080 }] }];
const api = createServer(({ url = "" }, response) => {
  response.writeHead(200, { "content-type": "application/json" });
  response.end(JSON.stringify(url.includes("/pods/") ? pod : { subsets }));
});
await once(api.listen(8001, "127.0.0.1"), "listening");
const kubeConfig = new KubeConfig();
kubeConfig.loadFromClusterAndUser({ name: "test", server: "http://127.0.0.1:8001", skipTLSVerify: true }, {
  name: "u",
});

const services = new ServiceRegistry();
await services.create({ metadata: { name: "web" }, spec: { ports: [{ port: 80 }] } });
const proxy = new ServiceProxy(services, clusterSources(kubeConfig));
assert.equal((await proxy.resourceLocation("web")).url.host, "127.0.0.2:8080");
await proxy.close();
api.close().closeAllConnections();
console.log("job done");
