/** Each store records the ranges that its Services were allocated from. */
import { refusedStore } from "../api/failures.ts";
import { isOutcomeUnknown } from "../api/status.ts";
import type { Store } from "../stores/store.ts";
import { locate, type Ranges } from "./ranges.ts";

const KEY = "meta/ranges";

export interface RecordedRanges {
  clusterIPRange: string;
  nodePortRange: string;
}

export async function recordedRanges(store: Store): Promise<RecordedRanges | undefined> {
  const entry = await store.get(KEY);
  return entry && JSON.parse(entry.value);
}

/** Records `ranges`, unless the store holds a value outside them: then it is refused and left as it is. */
export async function adoptRanges(store: Store, ranges: Ranges): Promise<void> {
  const clusterIPRange = ranges.clusterIPs.map(({ text }) => text).join(",");
  const value = JSON.stringify({ clusterIPRange, nodePortRange: ranges.nodePorts.text } satisfies RecordedRanges);
  while (true) {
    const entry = await store.get(KEY);
    if (entry?.value === value) return;
    const outside = (await store.claims()).filter((claim) => !locate(ranges, claim));
    if (outside.length) {
      const before = entry ? Object.values(JSON.parse(entry.value)).join(" and ") : "other ranges";
      const examples = outside.slice(0, 3).map((claim) => claim.replace("/", " ")).join(", ");
      throw refusedStore(
        store.name,
        `it was made for ${before}, and ${clusterIPRange} and ${ranges.nodePorts.text} leave out ` +
          `${outside.length} of its Services' values (${examples})`,
      );
    }
    // The next round reads whether it was stored, by this process or by another.
    await store.commit({ key: KEY, expect: entry?.revision ?? 0, value, claim: [], release: [] })
      .catch(async (error) => {
        if (!isOutcomeUnknown(error) || (await store.get(KEY))?.value !== value) throw error;
      });
  }
}
