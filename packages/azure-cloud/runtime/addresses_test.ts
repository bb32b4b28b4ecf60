import { isIP } from "node:net";
import { assert, assertEquals } from "#assert";
import { familyOf, parseRange, rangeContains } from "./addresses.ts";

Deno.test("familyOf agrees with node:net", () => {
  const v4 = ["0.0.0.0", "255.255.255.255", "256.0.0.1", "01.2.3.4", "1.2.3", "1.2.3.4.", "1.2.3.4\n", "0x1.2.3.4"];
  const v6 = ["::", "FD00::1", "::ffff:1.2.3.4", "::ffff:01.2.3.4", "1::2::3", "1:2:3:4:5:6:7", "12345::", "[::1]"];
  for (const text of ["", "beef", ...v4, ...v6]) {
    assertEquals(familyOf(text), isIP(text) ? `IPv${isIP(text)}` : undefined, text);
  }
});

Deno.test("parseRange clears host bits, and takes only CIDRs", () => {
  const texts = [
    "10.255.1.2/9",
    "1.2.3.4/0",
    "FD00:0:0:1234::1/60",
    "::/0",
    "::ffff:1.2.3.4/128",
    "1:2:3:4:5:6:7:8/127",
  ];
  assertEquals(
    texts.map((text) => parseRange(text)?.text),
    ["10.128.0.0/9", "0.0.0.0/0", "fd00:0:0:1230::/60", "::/0", "::ffff:102:304/128", "1:2:3:4:5:6:7:8/127"],
  );
  for (const text of ["", "10.0.0.0", "10.0.0/8", "010.0.0.0/8", "::/129", "fe80::1%eth0/64"]) {
    assert(!parseRange(text), text);
  }
  assertEquals(["10.1.0.1", "11.0.0.1", "::1"].map((address) => rangeContains("10.0.0.0/8", address)), [
    true,
    false,
    false,
  ]);
});
