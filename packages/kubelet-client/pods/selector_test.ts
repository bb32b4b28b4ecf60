import { assertEquals, assertThrows } from "#assert";
import { SELECTOR_CASES, SELECTOR_LABELS } from "../testdata/pod_states.ts";
import { podMatcher } from "./selector.ts";

const pod = { metadata: { namespace: "a", name: "b", labels: SELECTOR_LABELS }, spec: { containers: [] } };

Deno.test("podMatcher() applies each form of requirement", () => {
  for (const [labelSelector, matches] of Object.entries(SELECTOR_CASES)) {
    assertEquals(podMatcher({ labelSelector })(pod), matches, labelSelector);
  }
});

Deno.test("podMatcher() refuses what is no selector", () => {
  for (const labelSelector of ["a,", "=b", "a in b", "a b", "a=(b)"]) {
    assertThrows(() => podMatcher({ labelSelector }), SyntaxError, "label selector");
  }
  assertThrows(() => podMatcher({ labelSelector: "a".repeat(5000) }), RangeError, "4096");
});
