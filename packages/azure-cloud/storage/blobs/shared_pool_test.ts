import { assertEquals } from "#assert";
import { placeDisk } from "./shared_pool.ts";

Deno.test("placeDisk prefers an empty account, then the least full, and grows the pool past half full", () => {
  const cases: [number[], number, number | string][] = [
    [[], 0, "new"],
    [[60, 60, 0], 3, 2],
    [[5, 3, 4], 3, 1],
    [[29], 1, 0],
    [[30], 1, "new"],
    [[60, 60], 99, "new"],
    [[60, 59], 100, 1],
    [[60, 60], 100, "full"],
    [[], 100, "full"],
  ];
  for (const [counts, accounts, expected] of cases) assertEquals(placeDisk(counts, accounts), expected, `${counts}`);
});
