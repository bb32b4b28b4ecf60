import assert from "node:assert/strict";
import { createHandler } from "@kube-ts/service-storage";
import { ControlPlane } from "@kube-ts/service-storage/control-plane";

const plane = new ControlPlane();
await plane.secrets.create({ metadata: { name: "login", namespace: "shop" }, stringData: { user: "ann" } });
const response = await createHandler(plane)(new Request("http://127.0.0.1/api/v1/namespaces/shop/secrets/login"));
assert.deepEqual((await response.json()).data, { user: btoa("ann") });
await plane.close();
console.log("job done");
