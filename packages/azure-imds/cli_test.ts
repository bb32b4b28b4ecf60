import { assertEquals, assertFalse, assertMatch, assertStringIncludes } from "#assert";
import { main } from "./cli.ts";
import { fixture, outputOf, rawServer, spawnDeno } from "./testdata/fixture.ts";

const CLI = import.meta.resolve("./cli.ts");

/** Runs the command in this process. */
async function run(endpoint: string, ...args: string[]) {
  const { log, error } = console;
  const output = { stdout: "", stderr: "" };
  console.log = (line) => output.stdout += `${line}\n`;
  console.error = (line) => output.stderr += `${line}\n`;
  try {
    return { code: await main(["--endpoint", endpoint, ...args]), ...output };
  } finally {
    Object.assign(console, { log, error });
  }
}

const loadBalancer = {
  publicIpAddresses: [{ frontendIpAddress: "203.0.113.4", privateIpAddress: "10.224.0.4" }],
  inboundRules: [{
    frontendIpAddress: "[2001:db8::1]",
    privateIpAddress: "[fd00::4]",
    protocol: "Tcp",
    frontendPort: 80,
    backendPort: 8080,
  }],
};

Deno.test("imds instance prints the merged document, as text that cannot drive a terminal or as JSON", async () => {
  const value = "\x1b[2J\n\x9b";
  await using f = await fixture({ loadBalancer, compute: { tagsList: [{ name: "note", value }] } });
  const text = await run(f.simulator.url, "instance");
  assertMatch(text.stdout, /^Name +node-0$[^]*^Tag +note=\\u001b\[2J\\u000a\\u009b$[^]*Public IP +203\.0\.113\.4$/m);
  const json = await run(f.simulator.url, "instance", "-o", "json");
  assertFalse(json.stdout.includes("\x9b"));
  const { compute, network } = JSON.parse(json.stdout);
  assertEquals([compute.tags.note, network.interface[0].ipv4.ipAddress[0].publicIpAddress], [value, "203.0.113.4"]);
});

Deno.test("imds instance shows the half that there is, and fails", async () => {
  await using f = await fixture();
  f.simulator.network = undefined;
  const { code, stdout, stderr } = await run(f.simulator.url, "instance");
  assertEquals(code, 1);
  assertMatch(stdout, /Name +node-0/);
  assertStringIncludes(stderr, 'no "network" section');
});

Deno.test("imds loadbalancer prints the rules, or that there are none", async () => {
  await using f = await fixture({ loadBalancer });
  assertMatch(
    (await run(f.simulator.url, "loadbalancer")).stdout,
    /inbound +\[2001:db8::1\]:80 +\[fd00::4\]:8080 +tcp/,
  );
  f.simulator.loadBalancer = undefined;
  assertEquals(await run(f.simulator.url, "loadbalancer", "-o", "json"), { code: 0, stdout: "null\n", stderr: "" });
});

Deno.test("imds token prints a token for the resource", async () => {
  await using f = await fixture({ identities: [{ clientId: "c" }], issueToken: ({ resource }) => `for:${resource}` });
  const token = async (...args: string[]) => (await run(f.simulator.url, "token", ...args)).stdout;
  assertEquals(await token(), "for:https://management.azure.com/\n");
  assertEquals(await token("--resource", "api://x", "--client-id", "c"), "for:api://x\n");
});

Deno.test("imds attested says that the document is not verified", async () => {
  await using f = await fixture();
  const { stdout } = await run(f.simulator.url, "attested", "--nonce", "0123456789");
  assertMatch(stdout, /Verified +NO[^]*Nonce +0123456789/);
});

Deno.test("imds events says when there are none", async () => {
  await using f = await fixture();
  assertEquals((await run(f.simulator.url, "events", "--timeout", "1h30m")).stdout, "No events are scheduled.\n");
});

Deno.test("imds approve starts an event", async () => {
  await using f = await fixture();
  f.simulator.events.schedule({ EventId: "e1" });
  assertEquals((await run(f.simulator.url, "approve", "e1")).stdout, "Approved e1\n");
  assertMatch((await run(f.simulator.url, "events")).stdout, /e1 +Freeze +Started +- +node-0/);
});

Deno.test("imds exits 2 on wrong usage, and sends nothing", async () => {
  await using f = await fixture();
  const cases = [
    [],
    ["toString"],
    ["instance", "x"],
    ["instance", "--watch"],
    ["instance", "--nope"],
    ["instance", "-o", "yaml"],
    ["instance", "--timeout", "5"],
    ["approve"],
    ["attested", "--nonce", "1"],
    ["token", "--client-id", ""],
    ["instance", "--endpoint", "x"],
  ];
  for (const args of cases) {
    assertEquals((await run(f.simulator.url, ...args)).code, 2, args.join(" "));
  }
  assertStringIncludes((await run(f.simulator.url, "--help")).stdout, "Usage: imds");
  assertEquals(f.times(), []);
});

Deno.test("imds says why it fails where nothing answers", async () => {
  await using silent = rawServer("", { hold: true });
  const { code, stderr } = await outputOf(
    spawnDeno([CLI, "token", "--endpoint", silent.url, "--timeout", "100ms"], silent.url),
  );
  assertEquals(code, 1);
  assertMatch(stderr, /token failed: no complete reply within 100 ms\n.*only inside an Azure VM/);
});

Deno.test("imds events --watch prints a JSON line for each change", async () => {
  await using f = await fixture();
  const { url, events } = f.simulator;
  events.schedule({ EventId: "e1" });
  const child = spawnDeno([CLI, "events", "--watch", "-o", "json", "--endpoint", url], url);
  const types: string[] = [];
  try {
    for await (const line of child.stdout.pipeThrough(new TextDecoderStream())) {
      if (types.push(JSON.parse(line).type) === 2) {
        break;
      }
      events.finish("e1");
    }
  } finally {
    child.kill();
    await Promise.all([child.stderr.cancel(), child.status]);
  }
  assertEquals(types, ["new", "finished"]);
});
