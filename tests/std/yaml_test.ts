/** `@std/yaml` and our packages read each other's YAML. */
import { assertEquals } from "#assert";
import { loadConfig } from "@kube-ts/azure-cloud";
import { AzureSimulator } from "@kube-ts/azure-cloud/testing";
import { fromKubeConfig } from "@kube-ts/kubelet-client/kubernetes";
import { createHandler, ServiceRegistry } from "@kube-ts/service-storage";
import { parse, stringify } from "@std/yaml";

const SERVICES = "http://localhost/api/v1/namespaces/default/services";

/** Text that a YAML reader takes for something else unless the writer quotes it. */
const AWKWARD = [
  "yes",
  "off",
  "~",
  "null",
  "010",
  "0x1f",
  "1e3",
  "1_000",
  "12:30",
  "2030-01-01",
  "a: b",
  "# c",
  "",
  "é\n",
];
const annotations = Object.fromEntries(AWKWARD.map((text, index) => [`note-${index}`, text]));
const web = { metadata: { name: "web", annotations }, spec: { ports: [{ port: 80 }] } };

Deno.test("the Service API reads a Service that @std/yaml wrote", async () => {
  await using services = new ServiceRegistry();
  const init = { method: "POST", headers: { "content-type": "application/yaml" }, body: stringify(web) };
  const response = await createHandler(services)(new Request(SERVICES, init));
  assertEquals((await response.json()).metadata.annotations, annotations);
});

Deno.test("@std/yaml reads a Service as the Service API writes it", async () => {
  await using services = new ServiceRegistry();
  await services.create(web);
  const get = (accept: string) => createHandler(services)(new Request(`${SERVICES}/web`, { headers: { accept } }));
  const yaml = await (await get("application/yaml")).text();
  assertEquals(parse(yaml), await (await get("application/json")).json());
});

Deno.test("azure-cloud reads a config that @std/yaml wrote", async () => {
  const input = { ...new AzureSimulator().config(), tagsMap: annotations };
  assertEquals((await loadConfig(stringify(input))).config, (await loadConfig(input)).config);
});

Deno.test("kubelet-client reads a kubeconfig that @std/yaml wrote", async () => {
  const path = await Deno.makeTempFile();
  const kubeconfig = {
    "current-context": "010",
    contexts: [{ name: "010", context: { cluster: "yes", namespace: "off" } }],
    clusters: [{ name: "yes", cluster: { server: "http://127.0.0.1:1" } }],
  };
  try {
    await Deno.writeTextFile(path, stringify(kubeconfig));
    await using client = await fromKubeConfig({ kubeconfig: path });
    assertEquals(client.namespace, "off");
  } finally {
    await Deno.remove(path);
  }
});
