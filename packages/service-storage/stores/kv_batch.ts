/** Turns waiting writes into one Deno KV transaction that stays within KV's limits. */
import { tooLarge } from "../api/failures.ts";
import type { KvKey } from "./kv_database.ts";
import { chunksOf, type KvLayout, type LogRecord, type Version } from "./kv_layout.ts";
import type { Write } from "./store.ts";

/** Each is a little under KV's own limit for a commit. */
const MAX_MUTATIONS = 990;
const MAX_BYTES = 780_000;
const MAX_KEY_BYTES = 78_000;

interface Cost {
  mutations: number;
  bytes: number;
  keyBytes: number;
}

/** An upper bound of what a write adds to a commit, less the copy of the previous value in its log record. */
function costOf({ key, value = "", claim, release }: Write, layout: KvLayout): Cost {
  const chunks = chunksOf(value);
  const mutations = 2 + chunks.length + claim.length + release.length;
  const keyBytes = mutations * (String(layout.key("claim")).length + 16) + key.length +
    [...claim, ...release].join("").length;
  const valueBytes = chunks.length ? chunks.reduce((sum, chunk) => sum + chunk.length, 0) : value.length * 4;
  return { mutations, keyBytes, bytes: keyBytes + valueBytes + (claim.length + 1) * (key.length + 100) };
}

function fits({ mutations, bytes, keyBytes }: Cost): boolean {
  return mutations <= MAX_MUTATIONS && bytes <= MAX_BYTES && keyBytes <= MAX_KEY_BYTES;
}

/** Refuses a write that no commit can hold. */
export function checkSize(write: Write, layout: KvLayout): void {
  if (fits(costOf(write, layout))) return;
  throw tooLarge("on Deno KV, one write holds about 750 kB, and takes or frees about 980 addresses and ports");
}

/**
 * Decides the first writes from what is stored now, and gives the mutations: a key with its value, or alone to delete
 * it. They are right only while the head stays `head`.
 */
export async function planBatch(
  layout: KvLayout,
  head: number,
  writes: readonly Write[],
): Promise<{ results: (number | undefined)[]; mutations: [key: KvKey, value?: unknown][] }> {
  const keys = writes.map(({ key }) => key), claims = writes.flatMap(({ claim }) => claim);
  const read = await layout.read([
    ...keys.map((key) => layout.key("entry", key)),
    ...claims.map((c) => layout.key("claim", c)),
  ]);
  const versions = new Map(keys.map((key, index) => [key, (read[index]?.value ?? undefined) as Version | undefined]));
  const held = new Set(claims.filter((_, index) => read[keys.length + index]?.versionstamp));

  const results: (number | undefined)[] = [], mutations: [KvKey, unknown?][] = [];
  const total: Cost = { mutations: 0, bytes: 0, keyBytes: 0 };
  for (const write of writes) {
    const { key, expect, claim, release } = write;
    const previous = versions.get(key);
    if ((previous?.revision ?? 0) !== expect || claim.some((name) => held.has(name))) {
      results.push(undefined);
      continue;
    }
    const cost = costOf(write, layout);
    total.mutations += cost.mutations;
    total.keyBytes += cost.keyBytes;
    total.bytes += cost.bytes + String(previous?.value).length * 2;
    if (results.length && !fits(total)) break;

    const revision = ++head;
    const chunks = chunksOf(write.value ?? "");
    const value = chunks.length || write.value;
    const version = value === undefined ? undefined : { revision, value };
    versions.set(key, version);
    mutations.push([layout.key("entry", key), version], [
      layout.key("log", revision),
      { key, value, previous } satisfies LogRecord,
    ]);
    chunks.forEach((chunk, index) => mutations.push([layout.key("chunk", revision, index), chunk]));
    for (const name of release) {
      held.delete(name);
      mutations.push([layout.key("claim", name)]);
    }
    for (const name of claim) {
      held.add(name);
      mutations.push([layout.key("claim", name), key]);
    }
    results.push(revision);
  }
  if (mutations.length) mutations.push([layout.key("head"), head]);
  return { results, mutations };
}
