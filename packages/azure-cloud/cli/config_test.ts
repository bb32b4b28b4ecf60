import { assertEquals, assertFalse, assertStringIncludes } from "#assert";
import { main } from "../cli.ts";

/** Runs the command with `FILE` standing for a file that holds `text`. */
async function azure(text: string, ...args: string[]): Promise<{ code: number; out: string; err: string }> {
  const file = await Deno.makeTempFile();
  await Deno.writeTextFile(file, text);
  const { log, error } = console;
  const result = { code: -1, out: "", err: "" };
  console.log = (line) => result.out += `${line}\n`;
  console.error = (line) => result.err += `${line}\n`;
  try {
    result.code = await main(args.map((arg) => arg === "FILE" ? file : arg));
  } finally {
    Object.assign(console, { log, error });
    await Deno.remove(file);
  }
  return result;
}

Deno.test("azure config: prints canonical keys, hides secrets, and warns apart", async () => {
  const text = 'CloudProviderRatelimit: yes\naadClientCertPassword: hunter2\nvmTyp: x\ntagsMap: {a: "\\e[2J\\x9b"}';
  const json = await azure(text, "config", "FILE", "-o", "json");
  const { cloudProviderRateLimit, aadClientCertPassword, tagsMap } = JSON.parse(json.out);
  assertEquals([json.code, cloudProviderRateLimit, aadClientCertPassword, tagsMap], [0, true, "<hidden>", {
    a: "\x1b[2J\x9b",
  }]);
  assertStringIncludes(json.err, "warning: vmTyp is unknown, and is ignored; did you mean vmType?");
  const yaml = await azure(text, "config", "FILE");
  assertStringIncludes(yaml.out, "\ncloudProviderRateLimit: true\n");
  assertFalse(/hunter2|[^\P{Cc}\n]/u.test(json.out + json.err + yaml.out));
});

Deno.test("azure config: exits with 1 for an invalid or missing file", async () => {
  const invalid = await azure("vmType: x\nloadBalancerSku: y\nresourceGrup: z", "config", "FILE");
  assertEquals([invalid.code, invalid.out], [1, ""]);
  for (const part of ['vmType is "x", expected one of standard, vmss, vmssflex', 'loadBalancerSku is "y"']) {
    assertStringIncludes(invalid.err, part);
  }
  assertEquals((await azure("", "config", "/no/such/file")).code, 1);
});

Deno.test("azure: exits with 2 for wrong usage", async () => {
  for (const args of [[], ["nonsense"], ["config"], ["config", "FILE", "-o", "xml"], ["config", "FILE", "--nope"]]) {
    assertEquals((await azure("", ...args)).code, 2);
  }
});

Deno.test("azure: prints help on standard output", async () => {
  for (const args of [["--help"], ["config", "-h"]]) {
    assertStringIncludes((await azure("", ...args)).out, "Usage: azure");
  }
});
