import { assertEquals, assertThrows } from "#assert";
import { parseQuantity } from "./quantity.ts";

Deno.test("parseQuantity() reads every suffix", () => {
  const values = {
    "2": 2,
    "+.5": 0.5,
    "-1.": -1,
    "5n": 5e-9,
    "5u": 5e-6,
    "3860m": 3.86,
    "1k": 1e3,
    "1M": 1e6,
    "1G": 1e9,
    "1T": 1e12,
    "1P": 1e15,
    "1E": 1e18,
    "1E3": 1e3,
    "12e-1": 1.2,
    "1.5Ki": 1536,
    "24Mi": 24 * 2 ** 20,
    "1Gi": 2 ** 30,
    "1Ti": 2 ** 40,
    "1Pi": 2 ** 50,
    "1Ei": 2 ** 60,
  };
  for (const [text, value] of Object.entries(values)) {
    assertEquals(parseQuantity(text), value, text);
  }
});

Deno.test("parseQuantity() refuses what is no quantity", () => {
  for (const text of ["", "Mi", "1K", "1mi", "1 Gi", "1GB", "1e", "1e3m", "0x10", "1,5", "1".repeat(65)]) {
    assertThrows(() => parseQuantity(text), SyntaxError, "as a quantity");
  }
});
