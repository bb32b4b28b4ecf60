import { assertEquals } from "#assert";
import { parseDuration } from "./duration.ts";

Deno.test("parseDuration() reads Go's syntax", () => {
  const cases = { "500ms": 500, "1h30m": 5_400_000, "1m500ms": 60_500, "1.5s": 1500, ".5s": 500, "+2.s": 2000 };
  for (const [text, ms] of Object.entries({ ...cases, "2000us": 2, "2000µs": 2, "2000μs": 2, "1000000ns": 1 })) {
    assertEquals(parseDuration(text), ms, text);
  }
});

Deno.test("parseDuration() refuses what is no duration above zero", () => {
  for (const text of ["", "5", "0s", "1h30", "x1s", "-1s", "1d", ".s", "1 s", `${"9".repeat(400)}s`]) {
    assertEquals(parseDuration(text), undefined, text);
  }
});
