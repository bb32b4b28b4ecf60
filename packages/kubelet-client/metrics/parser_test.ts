import { assertEquals, assertThrows } from "#assert";
import * as fc from "fast-check";
import { parseMetrics, parseMetricsStream } from "../mod.ts";

const PAGE = String.raw`# A remark
# HELP wait_seconds Two\nlines and a \\
# TYPE wait_seconds histogram
wait_seconds_bucket{le="0.5"} 1
wait_seconds_bucket{le="+Inf",} 2 1700000000000
wait_seconds_sum 1.5e+01
wait_seconds_count 2

wait_seconds_total { path = "C:\\é \"}\", x=\"\n" , __proto__="p" }	-Inf  -5
# TYPE none gauge
ratio{} NaN`;

Deno.test("families, escapes, spacing and special values", () => {
  const families = parseMetrics(PAGE);
  assertEquals(families.map(({ name, type, help, samples }) => [name, type, help, samples.map((it) => it.value)]), [
    ["wait_seconds", "histogram", "Two\nlines and a \\", [1, 2, 15, 2]],
    ["wait_seconds_total", "untyped", "", [-Infinity]],
    ["none", "gauge", "", []],
    ["ratio", "untyped", "", [NaN]],
  ]);
  assertEquals(families[0]!.samples[1], {
    name: "wait_seconds_bucket",
    labels: { le: "+Inf" },
    value: 2,
    timestampMs: 17e11,
  });
  assertEquals(Object.entries(families[1]!.samples[0]!.labels), [["path", 'C:\\é "}", x="\n'], ["__proto__", "p"]]);
  assertEquals(parseMetrics(`\ufeff${PAGE.replaceAll("\n", "\r\n")}\r\n`), families);
});

Deno.test("a stream gives the same, a byte at a time, and each family before the next has ended", async () => {
  let sent = 0;
  async function* bytes() {
    for (const byte of new TextEncoder().encode(PAGE)) {
      sent++;
      yield Uint8Array.of(byte);
    }
  }
  assertEquals(await Array.fromAsync(parseMetricsStream(bytes())), parseMetrics(PAGE));
  sent = 0;
  await parseMetricsStream(bytes()).next();
  assertEquals(sent, PAGE.indexOf("# TYPE none") + 1);
});

Deno.test("any labels survive being written and parsed", () => {
  const value = fc.string({ unit: fc.constantFrom(...'"\\\n{},= #né') });
  const labels = fc.dictionary(fc.constantFrom("a", "ab", "b", "_1"), value, { noNullPrototype: true });
  fc.assert(
    fc.property(
      fc.array(fc.tuple(labels, fc.double({ noDefaultInfinity: true }).map((n) => n + 0)), { minLength: 1 }),
      (samples) => {
        const lines = samples.map(([set, n]) =>
          `m{${Object.entries(set).map(([k, v]) => `${k}=${JSON.stringify(v)}`)}} ${n}`
        );
        assertEquals(parseMetrics(lines.join("\n"))[0]!.samples.map((it) => [it.labels, it.value]), samples);
      },
    ),
    { seed: 1, numRuns: 300 },
  );
});

Deno.test("a malformed line is refused with its number", () => {
  const lines = [
    "m",
    "m{",
    'm{a="b} 1',
    "m{a=b} 1",
    'm{a="b" c="d"} 1',
    'm{1a="b"} 1',
    "m 0x10",
    "m 1 2 3",
    "m-x 1",
    "# TYPE m odd",
  ];
  for (const line of lines) {
    assertThrows(() => parseMetrics(`m{a="b"} 1\n${line}\n`), SyntaxError, "line 2");
  }
});
