/** The dashboard, set up by its README's commands, against the real cluster of `scripts/with-cluster.sh`. */
import { assert, assertEquals, assertFalse, assertMatch, assertStringIncludes } from "#assert";
import { readmeBlock, startExample } from "../../example_process.ts";
import { eventually, output } from "../support/program.ts";
import { Browser } from "./browser.ts";
import { type Card, cardsOf, scrollsSideways, signedIn } from "./view.ts";

const API_SERVER = "127.0.0.1:6443";
const kubectl = (words: string, ...more: string[]) => output("kubectl", [...words.split(" "), ...more]);

/** Runs the README's commands up to the one that starts the dashboard, and gives the variables that they set. */
async function followReadme() {
  const [setUp] = readmeBlock("node_dashboard", "sh", "deno run").split("\n\n");
  const script = `{ ${setUp}\n} >/dev/null; printf '%s\\n' "$KUBE_TOKEN" "$KUBE_CA" "$DASHBOARD_PASSWORD"`;
  const [KUBE_TOKEN = "", KUBE_CA = "", DASHBOARD_PASSWORD = ""] = (await output("bash", ["-ec", script])).split("\n");
  return { KUBE_TOKEN, KUBE_CA, DASHBOARD_PASSWORD, KUBE_API_URL: `https://${API_SERVER}` };
}

Deno.test("the dashboard in Chromium, against a real kubelet", async (t) => {
  assert(Deno.env.get("KUBE_TS_ISOLATED"), "Run this suite through its run.sh");
  await kubectl("apply --validate=false -f", `${import.meta.dirname}/objects.yaml`);
  await kubectl("wait --for condition=Ready pod --all --namespace shop --timeout 90s");
  const env = await followReadme();
  const start = (changes: Record<string, string> = {}) =>
    startExample("node_dashboard", { env: { ...env, ...changes }, replace: { "cluster.example:6443": API_SERVER } });
  await using browser = await Browser.start();
  async function view({ url }: { url: string }, options = {}): Promise<Card[]> {
    await browser.open(signedIn(url, env.DASHBOARD_PASSWORD), options);
    return await cardsOf(browser);
  }
  const pod = (card: Card | undefined, name: string) => card!.pods.find((it) => it.name === name)!;

  await using dashboard = await start({ CLUSTER_NAME: "test-cluster" });
  // The kubelet has a CPU rate only after its second sample.
  const [down, up] = await eventually("the kubelet's samples", async () => {
    const cards = await view(dashboard);
    const { cpu } = pod(cards[1], "shop/worker");
    const { memory } = pod(cards[1], "shop/cache");
    const isSampled = cards[1]!.pods.every(({ reason, cpu }) => reason || !cpu.text.startsWith("–"));
    const hasEnded = pod(cards[1], "billing/report").reason !== undefined;
    return isSampled && hasEnded && parseInt(cpu.text) >= 50 && /^(4[89]|5\d)\S* MiB/.test(memory.text)
      ? cards
      : undefined;
  }, { timeoutMs: 120_000, intervalMs: 2000 });

  await t.step("the unreachable node comes first, with the API server's reason", () => {
    assertEquals([down?.name, down?.status, down?.gauges], ["node2", "Unreachable", []]);
    // The API server does not dial a node on loopback at all.
    assertStringIncludes(down!.problem!, "400 address not allowed");
  });

  await t.step("the node's bars are as long as its figures say, against what it has allocatable", async () => {
    assertEquals([up?.name, up?.status, up?.gauges.length], ["node1", "Ready", 2]);
    for (const { text, filled } of up!.gauges) {
      const percent = Math.min(Number(/(\d+)%$/.exec(text)?.[1]), 100);
      assert(filled > 0 && Math.abs(filled - percent) < 1, `"${text}" fills ${filled}% of its bar`);
    }
    const { cpu, memory } = JSON.parse(await kubectl("get node node1 -o jsonpath={.status.allocatable}"));
    assertStringIncludes(up!.gauges[0]!.text, `of ${cpu} core`);
    const shown = Number(/of ([\d.]+) GiB/.exec(up!.gauges[1]!.text)?.[1]);
    assert(Math.abs(shown - parseInt(memory) / 2 ** 20) <= 0.5, `${memory} is shown as ${shown} GiB`);
  });

  await t.step("every pod has a row, with the STATUS that kubectl gives", async () => {
    // A crashing pod changes its status, so the two may be read on either side of a change.
    await eventually("the page to agree with kubectl", async () => {
      const lines = (await kubectl("get pods -A --no-headers")).trim().split("\n").map((line) => line.split(/ +/));
      const listed = lines.map(([namespace, name, , status]) => `${namespace}/${name} ${status}`);
      const [, card] = await view(dashboard);
      assertEquals(card!.pods.map(({ name, status }) => `${name} ${status}`).sort(), listed.sort());
      return true;
    }, { intervalMs: 500 });
  });

  await t.step("the troubled pods come first, each with its reason", () => {
    assertEquals(Object.fromEntries(up!.pods.slice(0, 5).map(({ name, reason }) => [name, reason])), {
      "billing/api": "server exited with code 3",
      "billing/ledger": "migrate exited with code 1",
      "billing/mailer": 'server: Container image "localhost/mailer:v2" is not present with pull policy of Never',
      "billing/report": "render exited with code 137 (OOMKilled)",
      "billing/search": "index is not ready",
    });
  });

  await t.step("the known loads fill their bars in proportion to their limits", () => {
    const { cpu } = pod(up, "shop/worker");
    const { memory } = pod(up, "shop/cache");
    assertStringIncludes(cpu.text, "of 200m limit");
    assertStringIncludes(memory.text, "of 96 MiB limit");
    for (const [{ text, filled }, limit] of [[cpu, 200], [memory, 96]] as const) {
      const percent = Math.min(100 * parseFloat(text) / limit, 100);
      assert(Math.abs(filled - percent) < 1, `"${text}" fills ${filled}% of its bar`);
    }
  });

  await t.step("it is styled under its own policy, in light and dark, and fits a phone", async () => {
    const colours = new Set<string>();
    for (const [name, options] of Object.entries({ light: {}, dark: { scheme: "dark" }, phone: { width: 360 } })) {
      await view(dashboard, options);
      colours.add(await browser.evaluate("getComputedStyle(document.querySelector('.node')).backgroundColor"));
      assertFalse(await scrollsSideways(browser), name);
      await browser.screenshot(name);
    }
    assertEquals(colours.size, 2);
    assertEquals(browser.complaints, []);
  });

  await t.step("NODE_SELECTOR narrows it, and KUBE_CA may be PEM", async () => {
    await using narrow = await start({ NODE_SELECTOR: "kubernetes.io/hostname=node1", KUBE_CA: atob(env.KUBE_CA) });
    assertEquals((await view(narrow)).map(({ name, status }) => [name, status]), [["node1", "Ready"]]);
  });

  await t.step("without KUBE_CA the API server is not trusted", async () => {
    await using untrusting = await start({ KUBE_CA: "" });
    const [card] = await view(untrusting);
    assertEquals(card?.name, "Cannot list the cluster's nodes");
    assertMatch(card!.problem!, /certificate/);
  });

  await t.step("each RBAC rule is needed, and the page names the one that is missing", async () => {
    for (const missing of ['["nodes/proxy"], verbs: ["get"]', '["nodes"], verbs: ["list"]']) {
      await kubectl("patch clusterrole node-dashboard --type json -p", '[{"op": "remove", "path": "/rules/-1"}]');
      await eventually(missing, async () => (await view(dashboard))[0]?.problem?.includes(missing), {
        intervalMs: 500,
      });
    }
  });
});
