import { assertEquals, assertFalse, assertStringIncludes } from "#assert";
import { KubeletClient } from "@kube-ts/kubelet-client";
import { createDashboard, type DashboardOptions } from "./handler.ts";

type Kubelet = (url: string) => Response | Promise<Response>;

const silent: Kubelet = () => new Promise(() => {});
const summary = (node: object, stats: object[] | null, items: object[] = []): Kubelet => (url) =>
  Response.json(url.endsWith("/pods") ? { items } : { node: { nodeName: "", ...node }, pods: stats });

function pod(name: string, state: object, resources: object = {}) {
  const containerStatuses = [{ name: "app", ready: "running" in state, restartCount: 0, state }];
  return {
    metadata: { name, namespace: "default", uid: name },
    spec: { containers: [{ name: "app", resources }] },
    status: { phase: "Running", containerStatuses },
  };
}

/** A dashboard of nodes that have two cores and report no conditions. Each view gives the page's text, with its bars if asked. */
function dashboardOf(kubelets: Record<string, Kubelet>, options: Partial<DashboardOptions> = {}) {
  const items = Object.keys(kubelets).map((name) => ({ metadata: { name }, status: { allocatable: { cpu: "2" } } }));
  const fetch = async (url: string) => {
    const name = /nodes\/(\w+)\/proxy/.exec(url)?.[1];
    return name ? await kubelets[name]!(url) : Response.json({ items });
  };
  const client = new KubeletClient({ apiServer: { url: "http://127.0.0.1:1", fetch } });
  const handler = createDashboard(client, { password: "secret", clusterName: "test", ...options });
  return async ({ showsBars = false } = {}) => {
    const response = await handler(
      new Request("http://localhost/", { headers: { authorization: `Basic ${btoa(":secret")}` } }),
    );
    assertEquals(response.status, 200);
    const drawn = (await response.text()).replace(
      /<svg class="bar (\w+)"[^>]*> <rect width="([^"]*)"[^>]*>/g,
      "[$1 $2]",
    );
    return (showsBars ? drawn : drawn.replace(/\[\w+ [\d.]+%\]/g, "")).replace(/<style>.*<\/style>|<[^>]*>/gs, " ")
      .replace(/\s+/g, " ");
  };
}

Deno.test("a figure that is not reported is a dash, and stays out of the totals", async () => {
  const text = await dashboardOf({
    fresh: summary({}, [], [pod("new", { running: {} })]),
    warm: summary({ cpu: { usageNanoCores: 1e9 }, memory: { workingSetBytes: 1024 } }, null),
  })();
  assertStringIncludes(text, "Pods healthy 1 of 1 CPU 1 core of 2 cores 50% Memory – –");
  assertStringIncludes(text, "fresh Not ready CPU – of 2 cores – Memory – – Pod");
  assertStringIncludes(text, "default/ new Running 1/1 ready – –");
  assertStringIncludes(text, "Memory 1 KiB – No pods");
  assertFalse(/NaN|undefined/.test(text));
});

Deno.test("every troubled pod is shown unfolded, with its reason as text", async () => {
  const waiting = { reason: "ErrImagePull", message: "<b>gone</b>" };
  const pods = Array.from({ length: 20 }, (_, index) => pod(`p${index}`, index < 10 ? { running: {} } : { waiting }));
  const text = await dashboardOf({ node: summary({}, [], pods) })();
  assertStringIncludes(text, "Pods healthy 10 of 20");
  assertStringIncludes(text, "Memory default/ p10 ErrImagePull 0/1 ready app: &#60;b&#62;gone&#60;/b&#62;");
  assertStringIncludes(text, "default/ p7 Running 1/1 ready – – 2 more, all healthy");
});

Deno.test("a pod's bar warns near its limit, but not past its request", async () => {
  const stats = {
    podRef: { uid: "web" },
    cpu: { usageNanoCores: 3e8 },
    memory: { workingSetBytes: 950 },
    containers: [],
  };
  const web = pod("web", { running: {} }, { requests: { cpu: "100m" }, limits: { memory: "1k" } });
  const text = await dashboardOf({ node: summary({}, [stats], [web]) })({ showsBars: true });
  assertStringIncludes(text, "300m of 100m request [cpu 100.0%] 950 B of 1000 B limit [critical 95.0%]");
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
  const view = dashboardOf({
    node(url) {
      readings += Number(url.endsWith("/pods"));
      return summary({}, [])(url);
    },
  });
  await Promise.all([view(), view(), view()]);
  assertEquals(readings, 1);
  await view();
  assertEquals(readings, 2);
});

Deno.test("a cluster with no nodes says so", async () => {
  assertStringIncludes(await dashboardOf({})(), "No nodes were found");
});
