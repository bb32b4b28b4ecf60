import { assertEquals, assertThrows } from "#assert";
import * as fc from "fast-check";
import { KubeletError } from "../errors.ts";
import { parseSummary, stringifyExact } from "./json.ts";

Deno.test("every uint64 survives a round trip, and text that looks like one stays text", () => {
  const uint64 = fc.oneof(
    fc.bigInt(0n, 2n ** 64n - 1n),
    fc.constantFrom(0n, 2n ** 53n, 2n ** 53n + 1n, 2n ** 64n - 1n),
  );
  const text = fc.constantFrom(
    "node1",
    'x":18446744073709551615,',
    ":18446744073709551615}",
    "18446744073709551615",
    "a\\",
  );
  fc.assert(
    fc.property(uint64, uint64, text, fc.constantFrom(0, 1), (usageCoreNanoSeconds, total, nodeName, indent) => {
      const some = { total, avg10: 0, avg60: 1.5, avg300: 100 };
      const summary = {
        node: { nodeName, cpu: { time: "", usageCoreNanoSeconds, psi: { some, full: some } } },
        pods: [],
      };
      assertEquals(parseSummary(stringifyExact(summary, indent)), summary);
    }),
    { seed: 1, numRuns: 300 },
  );
});

Deno.test("Go's nulls become empty lists", () => {
  assertEquals(parseSummary('{"node":{},"pods":null}').pods, []);
  assertEquals(parseSummary('{"node":{},"pods":[{"podRef":{},"containers":null}]}').pods[0]?.containers, []);
});

Deno.test("deep nesting and pods that are not objects are refused", () => {
  assertThrows(() => parseSummary(`{"node":{"x":${"[".repeat(99)}${"]".repeat(99)}}}`), KubeletError, "32 levels");
  assertThrows(() => parseSummary('{"node":{},"pods":[null]}'), KubeletError, "not a stats summary");
});
