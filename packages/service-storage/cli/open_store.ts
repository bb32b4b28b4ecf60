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

/** Whether a store has been made at the path. An empty file is none: opening it would make one. */
async function hasStore(path: string): Promise<boolean> {
  try {
    return (await Deno.stat(path)).size > 0;
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return false;
    throw error;
  }
}

async function openEtcd(urls: string, flags: Flags, create: boolean): Promise<Store> {
  const { openEtcdStore } = await import("../etcd.ts");
  return openEtcdStore(urls.split(","), {
    create,
    tls: { caFile: flags["etcd-cafile"], certFile: flags["etcd-certfile"], keyFile: flags["etcd-keyfile"] },
    prefix: flags["etcd-prefix"],
    historyLimit: flags["etcd-no-compaction"] ? Infinity : undefined,
  });
}

export interface OpenStoreOptions {
  /** Whether to make the store if there is none. */
  create: boolean;
  /** Whether a file that is not there, and is not made, reads as an empty one. Otherwise it is an error. */
  missingIsEmpty?: boolean | undefined;
}

export async function openStore(flags: Flags, { create, missingIsEmpty }: OpenStoreOptions): Promise<Store> {
  await rangesFor(flags); // A mistyped range should not leave a new file behind.
  const { store = "sqlite:data/services.db" } = flags;
  if (store === "memory") return memoryStore();
  const [, kind, place] = /^(sqlite|kv|etcd):(.+)$/s.exec(store) ?? [];
  if (!place) throw new UsageError("--store must be memory, sqlite:PATH, kv:PATH or etcd:URL[,URL]");
  if (kind === "etcd") return openEtcd(place, flags, create);
  const isFile = !/^https?:\/\//.test(place);
  if (isFile && !await hasStore(place)) {
    if (create) {
      await Deno.mkdir(dirname(place), { recursive: true });
    } else if (missingIsEmpty) {
      return memoryStore();
    } else {
      throw new Error(`There is no store at ${quote(place)}`);
    }
  }
  if (kind === "kv") return (await import("../kv.ts")).openKvStore(place);
  return (await import("../sqlite.ts")).openSqliteStore(place);
}
