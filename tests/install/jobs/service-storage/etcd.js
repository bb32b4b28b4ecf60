import { spawn } from "node:child_process";
import { mkdtempSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { openEtcdStore } from "@kube-ts/service-storage/etcd";
import { survivesReopening } from "./reopen.js";

const url = "http://127.0.0.1:2379";
const flags = ["--data-dir", mkdtempSync("etcd-"), "--listen-client-urls", url, "--advertise-client-urls", url];
const etcd = spawn("etcd", flags, { stdio: "ignore" });
const isHealthy = () => fetch(`${url}/health`).then(async (reply) => /true/.test(await reply.text()), () => false);
try {
  for (let tries = 0; tries < 600 && !await isHealthy(); tries++) await setTimeout(100);
  await survivesReopening(() => openEtcdStore([url]));
} finally {
  etcd.kill();
}
console.log("job done");
