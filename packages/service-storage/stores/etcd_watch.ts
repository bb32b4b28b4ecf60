/** An etcd watch that resumes where it stopped. */
import { setTimeout as sleep } from "node:timers/promises";
import { expired } from "../api/failures.ts";
import { isExpired } from "../api/status.ts";
import { decode, encode, type EtcdClient, EtcdRefusal, type KeyValue } from "./etcd_client.ts";
import { type Change, endOf } from "./store.ts";

interface Message {
  result?: {
    canceled?: boolean;
    compact_revision?: string;
    events?: { type?: "DELETE"; kv: KeyValue; prev_kv?: KeyValue }[];
  };
}

export function isCompacted(error: unknown): boolean {
  return error instanceof EtcdRefusal && error.message.includes("has been compacted");
}

/** Changes to keys under `root + prefix`, named without `root`. It outlasts any outage, until the signal aborts. */
export async function* watchEtcd(
  client: EtcdClient,
  root: string,
  prefix: string,
  revision: number,
  signal: AbortSignal,
): AsyncIterable<Change> {
  const range = { key: encode(root + prefix), range_end: encode(endOf(root + prefix)) };
  for (let pauseMs = 10; !signal.aborted; pauseMs = Math.min(pauseMs * 2, 1000)) {
    try {
      // etcd accepts a watch that starts at the very revision it compacted, and may then drop that revision's event.
      await client.call("kv/range", { key: range.key, revision: Math.max(revision, 1), count_only: true }, { signal });
      const create_request = { ...range, start_revision: revision + 1, prev_kv: true, fragment: true };
      for await (const { result } of client.stream<Message>("watch", { create_request }, signal)) {
        if (result?.compact_revision) throw expired(revision);
        if (!result || result.canceled) break;
        for (const { type, kv, prev_kv } of result.events ?? []) {
          if (!prev_kv && kv.create_revision !== kv.mod_revision) throw expired(revision);
          if (signal.aborted) return;
          revision = Number(kv.mod_revision);
          pauseMs = 10;
          yield {
            key: decode(kv.key).slice(root.length),
            revision,
            value: type === "DELETE" ? undefined : decode(kv.value),
            previous: prev_kv && { value: decode(prev_kv.value), revision: Number(prev_kv.mod_revision) },
          };
        }
      }
    } catch (error) {
      if (isExpired(error) || isCompacted(error)) throw expired(revision);
    }
    await sleep(pauseMs, undefined, { signal }).catch(() => {});
  }
}
