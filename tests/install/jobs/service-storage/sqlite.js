import { mkdtempSync } from "node:fs";
import { openSqliteStore } from "@kube-ts/service-storage/sqlite";
import { survivesReopening } from "./reopen.js";

const path = `${mkdtempSync("store-")}/services.db`;
await survivesReopening(() => openSqliteStore(path));
console.log("job done");
