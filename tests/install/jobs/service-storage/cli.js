import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { main } from "@kube-ts/service-storage/cli";

const dir = mkdtempSync("cli-"), store = ["--store", `sqlite:${dir}/services.db`];
writeFileSync(
  `${dir}/in.yaml`,
  "{ apiVersion: v1, kind: Service, metadata: { name: web }, spec: { ports: [port: 80] } }",
);
assert.equal(await main(["import", `${dir}/in.yaml`, ...store]), 0);
assert.equal(await main(["export", `${dir}/out.json`, ...store]), 0);
assert.match(JSON.parse(readFileSync(`${dir}/out.json`, "utf8")).items[0].spec.clusterIP, /^10\.96\./);
assert.equal(await main(["check", `${dir}/in.yaml`, "--against", `${dir}/out.json`]), 0);
assert.equal(await main(["check", `${dir}/in.yaml`, `${dir}/out.json`]), 1);
console.log("job done");
