import { assertEquals } from "#assert";
import { formatBytes, formatCores } from "./format.ts";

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
