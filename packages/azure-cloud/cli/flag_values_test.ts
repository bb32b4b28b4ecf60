import { assertEquals, assertThrows } from "#assert";
import { parseDuration, parseInteger } from "./flag_values.ts";
import { UsageError } from "./usage.ts";

Deno.test("parseDuration: reads Go's syntax", () => {
  const cases = {
    "500ms": 500,
    "1.5s": 1500,
    ".5s": 500,
    "2.s": 2000,
    "+5s": 5000,
    "5m0s": 300_000,
    "1h30m": 5_400_000,
    "2000us": 2,
    "2000\u00b5s": 2,
    "2000\u03bcs": 2,
    "3000000ns": 3,
  };
  for (const [text, ms] of Object.entries(cases)) {
    assertEquals(parseDuration("--period", text), ms, text);
  }
});

Deno.test("parseDuration: refuses other text, and names the flag", () => {
  for (const text of ["5", "1m30", "x1s", "1s ", "1d", ".s", "1..5s", "-1s", "0s", ""]) {
    assertThrows(() => parseDuration("--period", text), UsageError, "as a duration for --period", text);
  }
});

Deno.test("parseInteger: takes both bounds", () => {
  assertEquals(["1", "9"].map((text) => parseInteger("--count", text, 1, 9)), [1, 9]);
});

Deno.test("parseInteger: refuses other text, and names the flag", () => {
  for (const text of ["0", "10", "1.5", "0x2", ""]) {
    assertThrows(() => parseInteger("--count", text, 1, 9), UsageError, "--count is", text);
  }
});
