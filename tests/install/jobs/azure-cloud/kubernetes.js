import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { KubeConfig } from "@kubernetes/client-node";
import { createCloud } from "@kube-ts/azure-cloud";
import { connectCluster } from "@kube-ts/azure-cloud/kubernetes";
import { AzureSimulator } from "@kube-ts/azure-cloud/testing";

const azure = new AzureSimulator();
const secret = { data: { "cloud-config": btoa(JSON.stringify(azure.config())) } };
const node = { metadata: { name: "node-0", labels: { "topology.kubernetes.io/zone": "eastus-2" } } };
const api = createServer(({ url = "" }, response) => {
  response.writeHead(200, { "content-type": "application/json" });
  if (url.includes("watch=")) return response.flushHeaders();
  response.end(
    JSON.stringify(url.includes("/secrets/") ? secret : { metadata: { resourceVersion: "1" }, items: [node] }),
  );
});
await once(api.listen(8001, "127.0.0.1"), "listening");
const kubeConfig = new KubeConfig();
kubeConfig.loadFromClusterAndUser({ name: "test", server: "http://127.0.0.1:8001", skipTLSVerify: true }, {
  name: "u",
});

const cloud = await createCloud({ fetch: azure.fetch });
const connection = await connectCluster(cloud, kubeConfig, { timeoutMs: 60_000 });
assert.equal(cloud.config.location, "eastus");
assert.deepEqual([...cloud.nodes.activeZones()], ["eastus-2"]);
await connection.close();
await cloud.close();
api.close().closeAllConnections();
console.log("job done");
