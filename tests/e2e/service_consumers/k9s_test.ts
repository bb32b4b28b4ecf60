import { assertMatch } from "#assert";
import { output } from "../support/program.ts";
import { Cluster, service, until } from "./cluster.ts";

/** k9s in a terminal of its own. `output` is the screen as it was last read. */
async function startK9s(cluster: Cluster, logFile: string) {
  const tmux = (...args: string[]) => output("tmux", ["-S", `${cluster.dir}/tmux`, ...args], { env: cluster.env });
  await Deno.mkdir(`${cluster.dir}/k9s`);
  // Otherwise k9s asks GitHub for its latest version.
  await Deno.writeTextFile(`${cluster.dir}/k9s/config.yaml`, "k9s:\n  skipLatestRevCheck: true\n");
  const k9s = ["k9s", "--all-namespaces", "--command=services", "--splashless", `--logFile=${logFile}`];
  await tmux("new-session", "-d", "-x", "200", "-y", "40", "env", `K9S_CONFIG_DIR=${cluster.dir}/k9s`, ...k9s);
  const terminal = {
    output: "",
    shows: (pattern: RegExp) =>
      until(`k9s to show ${pattern}`, terminal, async () => {
        terminal.output = await tmux("capture-pane", "-p");
        return pattern.test(terminal.output);
      }),
    press: (key: string) => tmux("send-keys", key),
    async [Symbol.asyncDispose]() {
      await tmux("kill-server");
    },
  };
  return terminal;
}

Deno.test("k9s shows Services", async (t) => {
  await using cluster = await Cluster.start();
  await cluster.apply(service("web", { clusterIP: "10.96.0.50", ports: [{ port: 80 }] }));
  const logFile = `${cluster.dir}/k9s.log`;
  await using k9s = await startK9s(cluster, logFile);

  await t.step("it lists them", () => k9s.shows(/default +web +ClusterIP +10\.96\.0\.50/));

  await t.step("it shows a new one", async () => {
    await cluster.apply(service("db", { type: "NodePort", ports: [{ port: 5432, nodePort: 30432 }] }, "shop"));
    await k9s.shows(/shop +db +NodePort .*30432/);
  });

  await t.step("it describes one", async () => {
    await k9s.press("d");
    await k9s.shows(/IP: +10\.96\.0\.50/);
  });

  await t.step("no list or watch failed", async () => {
    const log = await Deno.readTextFile(logFile);
    assertMatch(log, /connectivity/i);
    await cluster.assertNoFailedListOrWatch(log);
  });
});
