/** Runs under `scripts/with-cluster.sh`, whose pod `web` serves "ok" on port 8080. */
import { KubeConfig } from "@kubernetes/client-node";
import { assert, assertEquals, assertMatch, assertRejects } from "#assert";
import { isNotFound, ServiceProxy, ServiceRegistry } from "@kube-ts/service-storage";
import { clusterSources } from "@kube-ts/service-storage/kubernetes";
import { output, run } from "../support/program.ts";
import { ServiceServer } from "../support/service_server.ts";

const env = (name: string) => Deno.env.get(name)!;
const podIP = await output("kubectl", ["get", "pod", "web", "-o", "jsonpath={.status.podIP}"]);
const targetRef = { kind: "Pod", namespace: "default", name: "web" };
const ports = [{ name: "http", port: 8080 }];

function endpoints(pod: string) {
  const address = { ip: podIP, nodeName: env("KUBELET_NODE"), targetRef: { ...targetRef, name: pod } };
  return JSON.stringify({
    apiVersion: "v1",
    kind: "Endpoints",
    metadata: { name: "web" },
    subsets: [{ addresses: [address], ports }],
  });
}

const SOURCES = {
  "the kubelet, directly": [
    ...["kubelet", "--kubelet-url", env("KUBELET_URL"), "--kubelet-certificate-authority", env("KUBELET_CA")],
    ...["--kubelet-server-name", env("KUBELET_NODE"), "--kubelet-token-file", env("KUBELET_TOKEN_FILE")],
  ],
  "the kubelet, through the API server": ["kubelet", "--kubeconfig", env("KUBECONFIG")],
  "the cluster": ["cluster"],
};

for (const [name, flags] of Object.entries(SOURCES)) {
  Deno.test(`kubectl gets a real pod's page when ${name} vouches for its address, and only then`, async () => {
    const hosts = [podIP, new URL(env("KUBELET_URL")).hostname];
    await using server = await ServiceServer.start(["--store", "memory", "--pod-source", ...flags], hosts);
    const kubectl = (line: string, input = "") =>
      run("kubectl", ["--server", server.url, ...line.split(" ")], { input, env: { KUBECONFIG: "/dev/null" } });
    const service = {
      apiVersion: "v1",
      kind: "Service",
      metadata: { name: "web" },
      spec: { ports: [{ name: "http", port: 80 }] },
    };
    await kubectl("apply -f -", JSON.stringify(service));
    await kubectl("apply -f -", endpoints("web"));
    const page = () => kubectl("get --raw /api/v1/namespaces/default/services/web:80/proxy/");
    assertEquals(await page(), { code: 0, stdout: "ok\n", stderr: "" }, server.program.output);
    await kubectl("apply -f -", endpoints("absent"));
    assertMatch((await page()).stderr, /no endpoints available/);
  });
}

Deno.test("a real cluster's Endpoints and EndpointSlices lead to the pod", async () => {
  const metadata = { name: "web-1", labels: { "kubernetes.io/service-name": "web" } };
  const slice = { metadata, addressType: "IPv4", ports, endpoints: [{ addresses: [podIP], targetRef }] };
  for (
    const input of [
      endpoints("web"),
      JSON.stringify({ apiVersion: "discovery.k8s.io/v1", kind: "EndpointSlice", ...slice }),
    ]
  ) {
    await output("kubectl", ["apply", "-f", "-"], { input });
  }
  const config = new KubeConfig();
  config.loadFromDefault();
  const sources = clusterSources(config);
  for (const source of [sources.endpoints, sources.endpointSlices]) {
    await using proxy = new ServiceProxy(new ServiceRegistry(), { pods: sources.pods, endpoints: source });
    assertEquals((await proxy.resourceLocation("web:http")).url.href, `http://${podIP}:8080/`);
  }
  assert(isNotFound(await assertRejects(() => sources.endpoints.get("absent", { namespace: "default" }))));
  await assertRejects(
    () => sources.pods.get("web", { namespace: "default", nodeName: undefined, signal: AbortSignal.abort() }),
    DOMException,
  );
});
