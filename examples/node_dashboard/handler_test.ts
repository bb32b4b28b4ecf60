import { assertEquals, assertFalse, assertStringIncludes } from "#assert";
import { KubeletClient } from "@kube-ts/kubelet-client";
import { createDashboard, type DashboardOptions } from "./handler.ts";

type Kubelet = () => Response | Promise<Response>;

const silent: Kubelet = () => new Promise(() => {});
const summary = (node: object, pods: object[] | null): Kubelet => () =>
  Response.json({ node: { nodeName: "", ...node }, pods });

/** A dashboard of nodes that have two cores and report no conditions. Each view gives the page's text. */
function dashboardOf(kubelets: Record<string, Kubelet>, options: Partial<DashboardOptions> = {}) {
  const items = Object.keys(kubelets).map((name) => ({ metadata: { name }, status: { allocatable: { cpu: "2" } } }));
  const fetch = async (url: string) => {
    const name = /nodes\/(\w+)\/proxy/.exec(url)?.[1];
    return name ? await kubelets[name]!() : Response.json({ items });
  };
  const client = new KubeletClient({ apiServer: { url: "http://127.0.0.1:1", fetch } });
  const handler = createDashboard(client, { password: "secret", clusterName: "test", ...options });
  return async () => {
    const response = await handler(
      new Request("http://localhost/", { headers: { authorization: `Basic ${btoa(":secret")}` } }),
    );
    assertEquals(response.status, 200);
    return (await response.text()).replace(/<style>.*<\/style>|<[^>]*>/gs, " ").replace(/\s+/g, " ");
  };
}

Deno.test("a figure that is not reported is a dash, and stays out of the totals", async () => {
  const text = await dashboardOf({
    fresh: summary({}, [{ podRef: { name: "new", namespace: "default" }, containers: [] }]),
    warm: summary({ cpu: { usageNanoCores: 1e9 }, memory: { workingSetBytes: 1024 } }, null),
  })();
  assertStringIncludes(text, "Pods 1 CPU 1 core of 2 cores 50% Memory – –");
  assertStringIncludes(text, "fresh Not ready CPU – of 2 cores – Memory – – Pod CPU Memory default/ new – –");
  assertStringIncludes(text, "Memory 1 KiB – No running pods");
  assertFalse(/NaN|undefined/.test(text));
});

Deno.test("each node fails alone, and its reason stays text", async () => {
  const text = await dashboardOf({
    broken: () => new Response("<b>oh</b>", { status: 500 }),
    denied: () => new Response("no", { status: 403 }),
    fine: summary({}, []),
  })();
  assertStringIncludes(text, "Nodes answering 1 of 3");
  assertStringIncludes(
    text,
    "broken Unreachable Through the API server: 500 &#60;b&#62;oh&#60;/b&#62; denied No access 403",
  );
});

Deno.test("a silent node holds up the page no longer than either time limit", async () => {
  assertStringIncludes(
    await dashboardOf({ silent }, { nodeTimeoutMs: 10 })(),
    "silent Unreachable no result within 10 ms",
  );
  assertStringIncludes(await dashboardOf({ silent }, { timeoutMs: 200 })(), "silent Not read the 0.2 s allowed");
});

Deno.test("viewers who come together share a reading, and later ones get a new one", async () => {
  let readings = 0;
  const view = dashboardOf({ node: () => (readings++, summary({}, [])()) });
  await Promise.all([view(), view(), view()]);
  assertEquals(readings, 1);
  await view();
  assertEquals(readings, 2);
});

Deno.test("a cluster with no nodes says so", async () => {
  assertStringIncludes(await dashboardOf({})(), "No nodes were found");
});
