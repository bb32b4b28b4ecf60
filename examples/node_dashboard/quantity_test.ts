import { assertEquals } from "#assert";
import { formatBytes, formatCores, parseQuantity } from "./quantity.ts";

Deno.test("parseQuantity reads each notation, and nothing else", () => {
  const values = {
    "4": 4,
    "3860m": 3.86,
    ".5": 0.5,
    "2Ki": 2048,
    "1.5Gi": 1.5 * 2 ** 30,
    "8G": 8e9,
    "1E": 1e18,
    "1E3": 1e3,
  };
  for (const [text, value] of Object.entries(values)) assertEquals(parseQuantity(text), value, text);
  for (const text of [undefined, "", "Gi", "1K", "1 Gi", "-1", "1e"]) {
    assertEquals(parseQuantity(text), undefined, text);
  }
});

Deno.test("figures are written in the unit that fits", () => {
  assertEquals([0, 1e-9, 0.007, 0.9995, 1.5, 96].map(formatCores), [
    "0m",
    "1m",
    "7m",
    "1 core",
    "1.5 cores",
    "96 cores",
  ]);
  assertEquals([0, 1024, 900.4 * 2 ** 20, 7.62 * 2 ** 30].map(formatBytes), ["0 B", "1 KiB", "900 MiB", "7.6 GiB"]);
});
