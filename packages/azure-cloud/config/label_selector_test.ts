import { assertEquals, assertStringIncludes } from "#assert";
import { isEmptySelector, type LabelSelector, matchesSelector, selectorProblem } from "./label_selector.ts";

const when = (key: string, operator: string, ...values: string[]) =>
  ({ matchExpressions: [{ key, operator, values }] }) as LabelSelector;

const MATCHES: [LabelSelector, boolean][] = [
  [{}, true],
  [{ matchLabels: { tier: "edge" } }, true],
  [{ matchLabels: { tier: "edge", team: "shop" } }, false],
  [{ matchLabels: { tier: "edge" }, ...when("team", "Exists") }, false],
  [when("tier", "In", "core", "edge"), true],
  [when("team", "In", ""), false],
  [when("tier", "NotIn", "edge"), false],
  [when("team", "NotIn", "shop"), true],
  [when("tier", "Exists"), true],
  [when("constructor", "Exists"), false],
  [when("tier", "DoesNotExist"), false],
  [when("team", "DoesNotExist"), true],
];

for (const [selector, expected] of MATCHES) {
  Deno.test(`matchesSelector: tier=edge ${expected ? "meets" : "fails"} ${JSON.stringify(selector)}`, () => {
    assertEquals([selectorProblem(selector), matchesSelector(selector, { tier: "edge" })], [undefined, expected]);
  });
}

const FAULTS: [unknown, string][] = [
  ["tier=edge", "is not an object"],
  [{ tier: "edge" }, "a key other than"],
  [{ matchLabels: { tier: 1 } }, "values are text"],
  [{ matchExpressions: {} }, "to be a list"],
  [when("", "Exists"), "no key"],
  [{ matchExpressions: [{ key: "a", operator: "In", values: "b" }] }, "not a list of text"],
  [when("a", "In"), "needs values"],
  [when("a", "Exists", "b"), "takes no values"],
  [when("a", "in", "b"), "unknown operator"],
];

for (const [selector, message] of FAULTS) {
  Deno.test(`selectorProblem: refuses ${JSON.stringify(selector)}`, () => {
    assertStringIncludes(selectorProblem(selector) ?? "", message);
  });
}

Deno.test("isEmptySelector: only a selector with a condition is not empty", () => {
  const selectors = [undefined, { matchLabels: {}, matchExpressions: [] }, when("a", "Exists")];
  assertEquals(selectors.map(isEmptySelector), [true, true, false]);
});
