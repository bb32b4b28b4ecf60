import { mkdtempSync } from "node:fs";
import { openKvStore } from "@kube-ts/service-storage/kv";
import { survivesReopening } from "./reopen.js";

const path = `${mkdtempSync("store-")}/services.db`;
await survivesReopening(() => openKvStore(path));
console.log("job done");
