import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { main } from "@kube-ts/azure-cloud/cli";
import { AzureSimulator } from "@kube-ts/azure-cloud/testing";

const settings = Object.entries(new AzureSimulator().config());
writeFileSync("azure.yaml", settings.map(([name, value]) => `${name}: ${JSON.stringify(value)}\n`).join(""));
assert.equal(await main(["config", "azure.yaml"]), 0);
writeFileSync("azure.yaml", "location: [");
assert.equal(await main(["config", "azure.yaml"]), 1);
console.log("job done");
