/** What a one-node cluster cannot show, from simulated kubelets: many nodes and pods, heavy use, and awkward names. */
import { assertEquals, assertFalse } from "#assert";
import { ApiServerSimulator, KubeletSimulator } from "@kube-ts/kubelet-client/testing";
import { startExample } from "../../example_process.ts";
import { Browser } from "./browser.ts";
import { cardsOf, scrollsSideways, signedIn } from "./view.ts";

const PASSWORD = "a-password-for-these-tests";
const MARKUP = `<img src=x onerror="document.title='ran'">&amp;`;

function kubelet(nodeName: string, names: string[], millicores: number): KubeletSimulator {
  const pods = names.map((name, index) => ({
    name,
    cpuNanoCores: BigInt(Math.round(millicores / (index + 1))) * 1_000_000n,
    memoryBytes: BigInt(128 + index * 389 % 700) << 20n,
  }));
  return new KubeletSimulator({ nodeName, pods });
}

Deno.test("the dashboard in Chromium, against simulated kubelets", async () => {
  const kubelets = [
    kubelet("node1", Array.from({ length: 12 }, (_, index) => `web-7c9d8f6b5-${index}`), 1000),
    kubelet("node2", [MARKUP, "x".repeat(253)], 4000),
    kubelet("node10", [], 0),
    new KubeletSimulator({ nodeName: "node20", pods: [{ name: "job", phase: "Failed" }] }),
  ];
  await using api = await new ApiServerSimulator({ kubelets, unreachableNodes: ["node3"] }).listen();
  await using dashboard = await startExample("node_dashboard", {
    env: { DASHBOARD_PASSWORD: PASSWORD, KUBE_API_URL: api.url, CLUSTER_NAME: `</title>${MARKUP}` },
    replace: { "cluster.example:6443": new URL(api.url).host },
  });
  await using browser = await Browser.start();
  for (const width of [320, 700, 1280]) {
    await browser.open(signedIn(dashboard.url, PASSWORD), { width });
    assertFalse(await scrollsSideways(browser), `at ${width} px`);
    await browser.screenshot(`simulated-${width}`);
  }

  const cards = await cardsOf(browser);
  assertEquals(cards.map(({ name, pods }) => [name, pods.length]), [["node3", 0], ["node20", 1], ["node1", 8], [
    "node2",
    2,
  ], ["node10", 0]]);
  const { gauges: [cpu], pods: [first] } = cards[3]!;
  assertEquals([cpu!.text.slice(-4), Math.round(cpu!.filled)], ["153%", 100]);
  assertEquals(first?.name, `default/${MARKUP}`);
  assertEquals(await browser.evaluate("[document.title, document.images.length]"), [`</title>${MARKUP} · Nodes`, 0]);

  await browser.evaluate("document.querySelector('summary').click()");
  assertEquals((await cardsOf(browser))[2]?.pods.length, 12);
  assertEquals(browser.complaints, []);
});
