import { assertEquals } from "#assert";
import { configuredTags, mergeTags, parseTags, reconcileTags } from "./tags.ts";

Deno.test("parseTags: trims, lower-cases keys and skips malformed entries", () => {
  assertEquals(parseTags(" A = b ,c=D,,e,=f,g=,h=i=j"), {
    tags: { a: "b", c: "D" },
    skipped: ["e", "=f", "g=", "h=i=j"],
  });
});

Deno.test("mergeTags: adds and overwrites, keeps spellings, and never removes", () => {
  assertEquals(mergeTags({ Team: "x", keep: "1" }, { team: "y", b: "2" }), {
    tags: { Team: "y", keep: "1", b: "2" },
    changed: true,
  });
  assertEquals(mergeTags({ Team: "x" }, { team: "x" }), { tags: { Team: "x" }, changed: false });
});

Deno.test("configuredTags: tagsMap outranks tags", () => {
  assertEquals(configuredTags({ tags: "a=1,b=2", tagsMap: { A: "x=y,z" } }), { a: "x=y,z", b: "2" });
});

for (
  const [systemTags, tags, changed] of [
    ["", { Cost: "a", "aks-pool": "b", stray: "c" }, false],
    ["AKS-, stray", { Cost: "a", "aks-pool": "b", stray: "c" }, false],
    ["AKS-,", { Cost: "a", "aks-pool": "b" }, true],
    ["pool", { Cost: "a" }, true],
  ] as const
) {
  Deno.test(`reconcileTags: systemTags "${systemTags}" keeps ${Object.keys(tags).join(", ")}`, () => {
    const existing = { Cost: "a", "aks-pool": "b", stray: "c" };
    assertEquals(reconcileTags(existing, { cost: "a" }, systemTags), { tags, changed });
  });
}
