/** Our handlers, mounted side by side in `@std/http`'s router. */
import { assertEquals, assertStringIncludes } from "#assert";
import { createCloud } from "@kube-ts/azure-cloud";
import { AzureSimulator } from "@kube-ts/azure-cloud/testing";
import { ImdsClient } from "@kube-ts/azure-imds";
import { ImdsSimulator } from "@kube-ts/azure-imds/testing";
import { KubeletClient } from "@kube-ts/kubelet-client";
import { KubeletSimulator } from "@kube-ts/kubelet-client/testing";
import { createHandler, ServiceRegistry } from "@kube-ts/service-storage";
import { route } from "@std/http/unstable-route";

const SERVICES = "/k8s/api/v1/namespaces/shop/services";

/** Serves `handler` for the paths that match `pathname`, and a page of the application's own for the rest. */
function mount(pathname: string, handler: (request: Request) => Promise<Response>) {
  const router = route([{ pattern: new URLPattern({ pathname }), handler }], () => new Response("home"));
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, router);
  return { url: `http://127.0.0.1:${server.addr.port}`, [Symbol.asyncDispose]: () => server.shutdown() };
}

Deno.test("the Service API answers under a prefix of the router, and leaves other paths alone", async () => {
  await using services = new ServiceRegistry();
  await using server = mount("/k8s/*", createHandler(services, { basePath: "/k8s" }));
  const created = await fetch(server.url + SERVICES, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ metadata: { name: "web" }, spec: { ports: [{ port: 80 }] } }),
  });
  assertEquals(created.status, 201);
  assertEquals(
    (await created.json()).spec.clusterIP,
    (await services.get("web", { namespace: "shop" })).spec.clusterIP,
  );
  assertEquals(await (await fetch(`${server.url}/api`)).text(), "home");
});

Deno.test("a watch streams through the router", async () => {
  await using services = new ServiceRegistry();
  await using server = mount("/k8s/*", createHandler(services, { basePath: "/k8s" }));
  const watch = await fetch(`${server.url}${SERVICES}?watch=true`);
  await services.create({ metadata: { name: "web", namespace: "shop" }, spec: { ports: [{ port: 80 }] } });
  const reader = watch.body!.pipeThrough(new TextDecoderStream()).getReader();
  assertStringIncludes((await reader.read()).value!, '"ADDED"');
  await reader.cancel();
});

Deno.test("the kubelet simulator answers through the router", async () => {
  await using server = mount("/stats/*", new KubeletSimulator().handler);
  await using client = new KubeletClient();
  assertEquals(typeof (await client.at(server.url).statsSummary()).node.memory?.workingSetBytes, "bigint");
});

Deno.test("the metadata simulator answers through the router", async () => {
  await using server = mount("/metadata/*", new ImdsSimulator({ compute: { zone: "3" } }).handler);
  assertEquals((await new ImdsClient({ endpoint: server.url }).getCompute()).zone, "3");
});

Deno.test("the Azure simulator answers through the router", async () => {
  const azure = new AzureSimulator();
  azure.addScaleSet({ name: "pool", capacity: 1 });
  const router = route([{ pattern: new URLPattern({ pathname: "/*" }), handler: azure.handler }], () => new Response());
  const throughRouter = async (input: string | URL | Request, init?: RequestInit) =>
    await router(new Request(input, init));
  await using cloud = await createCloud({ config: azure.config(), fetch: throughRouter });
  assertEquals(await cloud.instances.exists({ metadata: { name: "pool000000" } }), true);
});
