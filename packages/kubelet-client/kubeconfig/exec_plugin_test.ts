import { assertEquals, assertFalse, assertRejects, assertThrows } from "#assert";
import { BETA, execCredential, scratchFolder, selectionOf, shellPlugin } from "../testdata/kubeconfig.ts";
import { decode, failsWith, until } from "../testdata/servers.ts";
import { parseExecCredential } from "./exec_credential.ts";
import { isInteractive, runExecPlugin } from "./exec_plugin.ts";
import type { Cluster, ExecConfig } from "./types.ts";

function run(exec: ExecConfig, cluster: Cluster = {}, signal = new AbortController().signal) {
  return runExecPlugin(exec, selectionOf({ exec }, cluster), "notTerminal", signal);
}

async function execInfoOf(more: ExecConfig, cluster: Cluster) {
  using folder = scratchFolder();
  const plugin = shellPlugin('echo "$KUBERNETES_EXEC_INFO" >"$OUT"; echo "$0"', execCredential({ token: "t" }));
  await run({ ...plugin, env: [{ name: "OUT", value: `${folder.dir}/info` }], ...more }, cluster);
  return JSON.parse(folder.read("info"));
}

Deno.test("a plugin is given KUBERNETES_EXEC_INFO, without the cluster unless it asks", async () => {
  const info = await execInfoOf({}, { server: "https://api.test" });
  assertEquals(info, { kind: "ExecCredential", apiVersion: BETA, spec: { interactive: false } });
});

Deno.test("provideClusterInfo gives the cluster, with its CA as data and its extension as config", async () => {
  using folder = scratchFolder();
  const shown = { "server": "https://api.test", "tls-server-name": "api", "proxy-url": "socks5://proxy.test" };
  const extensions = [{ name: "other", extension: 1 }, { name: "client.authentication.k8s.io/exec", extension: [2] }];
  const cluster = { ...shown, extensions, "certificate-authority": folder.write("ca.crt", "PEM") };
  const { spec } = await execInfoOf({ provideClusterInfo: true }, cluster);
  assertEquals(spec.cluster, { ...shown, "certificate-authority-data": btoa("PEM"), "config": [2] });
});

Deno.test("a plugin writes its prompts to this process's standard error", async () => {
  // The token is the inode of the plugin's standard error.
  const script = 'set -- $(ls -Li /dev/fd/2); printf "$0" $1';
  const inherited = await new Deno.Command("sh", { args: ["-c", script, "%s"], stderr: "inherit" }).output();
  assertEquals((await run(shellPlugin(script, execCredential({ token: "%s" })))).token, decode(inherited.stdout));
});

const failures: [string, ExecConfig][] = [
  ["it is not installed. Run brew", { command: "no-such-plugin", installHint: "Run\x1bbrew" }],
  ["it exited with code 3", shellPlugin("echo s3cret; exit 3")],
  ["its output is not JSON", shellPlugin("echo s3cret")],
  ["its output is over the limit", shellPlugin("exec yes s3cret 2>/dev/null")],
];
for (const [message, exec] of failures) {
  Deno.test(`a plugin's failure is named: ${message}`, async () => {
    const error = await failsWith("BadCredentials", () => run(exec), `of the user "u" failed: ${message}`);
    assertFalse(Deno.inspect(error).includes("s3cret"));
  });
}

Deno.test("aborting ends the plugin before the call throws, even one that ignores SIGTERM", async () => {
  using folder = scratchFolder();
  const plugin = shellPlugin(`trap '' TERM; echo $$ >"$0"; exec sleep 30`, folder.write("pid", ""));
  const controller = new AbortController();
  const running = run(plugin, {}, controller.signal);
  await until(() => folder.read("pid").endsWith("\n"));
  controller.abort(new RangeError("enough"));
  await assertRejects(() => running, RangeError);
  assertThrows(() => Deno.kill(Number(folder.read("pid")), "SIGCONT"), Deno.errors.NotFound);
});

Deno.test("a plugin gets standard input only if it wants it, and that is a free terminal", () => {
  const states = ["terminal", "notTerminal", "inUse"] as const;
  assertEquals(states.map((state) => isInteractive({}, state)), [true, false, false]);
  assertEquals(states.map((state) => isInteractive({ interactiveMode: "Never" }, state)), [false, false, false]);
  const always = { interactiveMode: "Always" };
  assertEquals(isInteractive(always, "terminal"), true);
  assertThrows(() => isInteractive(always, "notTerminal"), Error, "not a terminal");
  assertThrows(() => isInteractive(always, "inUse"), Error, "in use");
});

const expiries: [string | null, number][] = [
  ["2030-01-01T01:00:00.5+01:00", Date.UTC(2030, 0) + 500],
  ["0001-01-01T00:00:00Z", Infinity],
  [null, Infinity],
];
for (const [expirationTimestamp, time] of expiries) {
  Deno.test(`a plugin's expirationTimestamp of ${expirationTimestamp} is ${time}`, async () => {
    const output = execCredential({ token: "t", expirationTimestamp });
    assertEquals((await parseExecCredential(output, { apiVersion: BETA })).expiresAt, time);
  });
}

const badOutputs: [string, string][] = [
  ['{"apiVersion": "client.authentication.k8s.io/v1", "status": {"token": "t"}}', "which the kubeconfig asks for"],
  [`{"apiVersion": "${BETA}", "kind": "Status", "status": {"token": "t"}}`, "not an ExecCredential"],
  [`{"apiVersion": "${BETA}"}`, "no status"],
  [execCredential({ token: "" }), "no token or client certificate"],
  [execCredential({ token: 7 }), "status.token is not a string"],
  [execCredential({ token: "t", clientKeyData: "k" }), "only one of"],
  [execCredential({ token: "t", expirationTimestamp: "2030-01-01 00:00" }), "RFC 3339"],
];
for (const [output, message] of badOutputs) {
  Deno.test(`a plugin's output is refused: ${message}`, async () => {
    await assertRejects(() => parseExecCredential(output, { apiVersion: BETA }), SyntaxError, message);
  });
}
