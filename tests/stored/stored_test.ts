/** Stores that earlier releases wrote still open, whole. etcd's test is in tests/e2e/services. */
import { openKvStore } from "@kube-ts/service-storage/kv";
import { openSqliteStore } from "@kube-ts/service-storage/sqlite";
import { storedTests } from "./checks.ts";

storedTests("sqlite", (path) => openSqliteStore(path));
storedTests("kv", (path) => openKvStore(path));
