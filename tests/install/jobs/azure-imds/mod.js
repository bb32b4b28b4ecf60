import assert from "node:assert/strict";
import { ImdsClient } from "@kube-ts/azure-imds";
import { ImdsSimulator } from "@kube-ts/azure-imds/testing";

const simulator = new ImdsSimulator();
const imds = new ImdsClient({ endpoint: (await simulator.listen()).url });
const { compute, primaryInterface } = await imds.getInstance();
assert.equal(compute.name, "node-0");
assert.match(primaryInterface?.ipv4.ipAddress[0]?.privateIpAddress ?? "", /^10\./);
assert.ok((await imds.getToken("https://example.invalid/.default")).expiresOnTimestamp > Date.now());
simulator.events.schedule({ EventType: "Reboot" });
assert.deepEqual((await imds.getScheduledEvents()).Events.map((event) => event.EventType), ["Reboot"]);
await simulator.close();
console.log("job done");
