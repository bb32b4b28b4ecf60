import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { createCloud } from "@kube-ts/azure-cloud";
import { AzureSimulator } from "@kube-ts/azure-cloud/testing";

const azure = new AzureSimulator();
azure.addVirtualMachine({ name: "node-0", zone: "2" });
await azure.listen();
const cloud = await createCloud({ config: azure.config({ routeUpdateIntervalInSeconds: 0.01 }) });

const node = { metadata: { name: "node-0" }, status: { conditions: [{ type: "Ready", status: "True" }] } };
assert.equal((await cloud.instances.metadata(node)).zone, "eastus-2");
await cloud.routes.create({ targetNode: "node-0", destinationCIDR: "10.244.1.0/24" });
assert.deepEqual((await cloud.routes.list()).map((route) => route.destinationCIDR), ["10.244.1.0/24"]);

const metadata = { namespace: "default", name: "web", uid: randomUUID() };
const service = { metadata, spec: { ports: [{ port: 80, nodePort: 30080 }] } };
assert.match((await cloud.loadBalancers.ensure(service, [node])).ingress[0]?.ip ?? "", /^\d+(\.\d+){3}$/);
await cloud.loadBalancers.delete(service);
assert.equal(await cloud.loadBalancers.get(service), undefined);

await cloud.close();
await azure.close();
console.log("job done");
