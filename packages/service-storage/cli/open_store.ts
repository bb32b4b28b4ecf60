/** The store and ranges that the flags name. */
import { dirname } from "node:path";
import { DEFAULT_RANGES, parseRanges } from "../allocation/ranges.ts";
import { type RecordedRanges, recordedRanges } from "../allocation/recorded_ranges.ts";
import { messageOf, quote } from "../api/failures.ts";
import { memoryStore } from "../stores/memory.ts";
import type { Store } from "../stores/store.ts";
import { type Flags, UsageError } from "./flags.ts";

/** The flags win over the store's own ranges, and those over the fallback. */
export async function rangesFor(
  flags: Flags,
  store?: Store,
  fallback: RecordedRanges = DEFAULT_RANGES,
): Promise<RecordedRanges> {
  const known = (store && await recordedRanges(store)) ?? fallback;
  const clusterIPRange = flags["service-cluster-ip-range"] ?? known.clusterIPRange;
  const nodePortRange = flags["service-node-port-range"] ?? known.nodePortRange;
  try {
    parseRanges(clusterIPRange, nodePortRange);
  } catch (error) {
    throw new UsageError(messageOf(error));
  }
  return { clusterIPRange, nodePortRange };
}

export async function openStore(flags: Flags, { create }: { create: boolean }): Promise<Store> {
  await rangesFor(flags); // A mistyped range should not leave a new file behind.
  const { store = "sqlite:data/services.db" } = flags;
  if (store === "memory") return memoryStore();
  const [, kind, place] = /^(sqlite|kv|etcd):(.+)$/s.exec(store) ?? [];
  if (!place) throw new UsageError("--store must be memory, sqlite:PATH, kv:PATH or etcd:URL[,URL]");
  if (kind === "etcd") {
    const tls = { caFile: flags["etcd-cafile"], certFile: flags["etcd-certfile"], keyFile: flags["etcd-keyfile"] };
    const options = {
      tls,
      prefix: flags["etcd-prefix"],
      historyLimit: flags["etcd-no-compaction"] ? Infinity : undefined,
    };
    return (await import("../etcd.ts")).openEtcdStore(place.split(","), options);
  }
  if (!/^https?:\/\//.test(place)) {
    if (create) await Deno.mkdir(dirname(place), { recursive: true });
    else {await Deno.stat(place).catch((cause) =>
        Promise.reject(new Error(`There is no store at ${quote(place)}`, { cause }))
      );}
  }
  return kind === "kv"
    ? (await import("../kv.ts")).openKvStore(place)
    : (await import("../sqlite.ts")).openSqliteStore(place);
}
