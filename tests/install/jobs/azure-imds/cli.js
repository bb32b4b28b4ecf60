import assert from "node:assert/strict";
import { main } from "@kube-ts/azure-imds/cli";
import { ImdsSimulator } from "@kube-ts/azure-imds/testing";

const simulator = new ImdsSimulator();
assert.equal(await main(["instance", "--endpoint", (await simulator.listen()).url]), 0);
assert.equal(await main(["no-such-command"]), 2);
await simulator.close();
console.log("job done");
