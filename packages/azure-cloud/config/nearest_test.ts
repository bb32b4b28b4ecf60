import { assertEquals } from "#assert";
import { nearest } from "./nearest.ts";

Deno.test("nearest: an insertion, a deletion and a substitution each count as one edit", () => {
  const cases = { vmTyp: 1, mType: 1, xvmType: 1, vmTypee: 1, vmTipe: 1, vmTpye: 2, "": 6 };
  for (const [text, edits] of Object.entries(cases)) {
    assertEquals([nearest(text, ["vmType"], edits), nearest(text, ["vmType"], edits - 1)], ["vmType", undefined], text);
  }
});

Deno.test("nearest: the closest candidate wins, in any case", () => {
  assertEquals(nearest("TAGSMA", ["tags", "tagsMap"], 2), "tagsMap");
});
