import { assert, assertEquals, assertFalse, assertRejects } from "#assert";
import { KubeConfig } from "@kubernetes/client-node";
import { AzureError, type Cloud, createCloud } from "@kube-ts/azure-cloud";
import { connectCluster } from "@kube-ts/azure-cloud/kubernetes";
import { AzureSimulator } from "@kube-ts/azure-cloud/testing";
import { ApiServer } from "../support/control_plane.ts";
import { eventually } from "../support/program.ts";

const ZONE = "topology.kubernetes.io/zone";
const GROUP = "kubernetes.azure.com/resource-group";

function summary({ nodes }: Cloud): string {
  return [nodes.names(), nodes.activeZones(), nodes.resourceGroups(), nodes.unmanaged()].map((set) =>
    [...set].sort().join()
  ).join(" | ");
}

Deno.test("the provider in a real cluster, with only the documented RBAC", async (t) => {
  await using server = await ApiServer.start({ flags: ["--authorization-mode=RBAC"] });
  await using azure = new AzureSimulator();
  await azure.listen();
  const kubectl = (command: string, input?: string) => server.kubectl(command.split(" "), input);
  const addNode = async (name: string, labels = {}) => {
    const body = JSON.stringify({
      metadata: { name, labels },
      status: { conditions: [{ type: "Ready", status: "True" }] },
    });
    const response = await server.fetch("/api/v1/nodes", {
      method: "POST",
      body,
      headers: { "content-type": "application/json" },
    });
    assertEquals(response.status, 201, await response.text());
  };
  const as = async (account: string) => {
    await kubectl(`-n kube-system create serviceaccount ${account}`);
    const kubeConfig = new KubeConfig();
    kubeConfig.loadFromFile(server.kubeconfig((await kubectl(`-n kube-system create token ${account}`)).trim()));
    return kubeConfig;
  };
  const kubeConfig = await as("provider");
  await kubectl("create clusterrole nodes --verb=list,watch --resource=nodes");
  await kubectl("create clusterrole events --verb=create,patch --resource=events");
  await kubectl("create clusterrole config --verb=get --resource=secrets --resource-name=azure-cloud-provider");
  for (const role of ["nodes", "events", "config"]) {
    await kubectl(`create clusterrolebinding ${role} --clusterrole=${role} --serviceaccount=kube-system:provider`);
  }
  await addNode("a", { [ZONE]: "eastus-1" });

  const warnings: string[] = [];
  const logger = { warn: (message: string) => warnings.push(message) };
  await using cloud = await createCloud({ logger });
  const connecting = connectCluster(cloud, kubeConfig, { logger });
  const follows = (expected: string) =>
    eventually(expected, () => {
      assertEquals(summary(cloud), expected);
      return true;
    });

  await t.step("with no config it waits for the Secret, and then reaches Azure with it", async () => {
    await eventually("a look for the secret", () => warnings.some((line) => line.includes("has no cloud config")));
    assertFalse(cloud.isConfigured);
    const yaml = Object.entries(azure.config()).map(([key, value]) => `${key}: ${value}\r\n`).join("");
    await kubectl(
      "-n kube-system create secret generic azure-cloud-provider --from-file=cloud-config=/dev/stdin",
      `\ufeff${yaml}`,
    );
    await connecting;
    assertEquals(summary(cloud), "a | eastus-1 | example-rg | ");
    assert(await cloud.instances.existsByProviderId(azure.addVirtualMachine({ name: "a" }).providerID));
  });
  await using connection = await connecting;

  await t.step("file, secret and merge", async () => {
    const expected = { file: ["from-file", "lb"], secret: ["example-rg", ""], merge: ["example-rg", "lb"] };
    for (const [cloudConfigType, values] of Object.entries(expected)) {
      const config = JSON.stringify({
        cloudConfigType,
        resourceGroup: "from-file",
        loadBalancerName: "lb",
        useInstanceMetadata: true,
      });
      await using other = await createCloud({ config });
      await using _ = await connectCluster(other, kubeConfig, { watchNodes: false });
      assertEquals([other.config.routeTableResourceGroup, other.config.loadBalancerName], values);
    }
  });

  await t.step("adds, relabels and deletes", async () => {
    await addNode("b", { [ZONE]: "eastus-2", [GROUP]: "Other" });
    await addNode("c", { "kubernetes.azure.com/managed": "false" });
    await follows("a,b,c | eastus-1,eastus-2 | example-rg,other | c");
    assertEquals(["a", "b", "c"].map((name) => cloud.nodes.isExcludedFromLoadBalancers(name)), [false, true, true]);
    await kubectl(`label node b --overwrite ${ZONE}=eastus-3 ${GROUP}-`);
    await kubectl("label node c kubernetes.azure.com/managed-");
    await follows("a,b,c | eastus-1,eastus-3 | example-rg | ");
    await kubectl("delete node a");
    await follows("b,c | eastus-3 | example-rg | ");
    assertEquals(["a", "b", "c"].map((name) => cloud.nodes.isExcludedFromLoadBalancers(name)), [true, false, false]);
  });

  await t.step("a restart of the API server, with a deletion that no watch reports", async () => {
    await server.program.stop();
    await eventually("a failed watch", () => warnings.some((line) => line.includes("Cannot follow")));
    assertEquals(summary(cloud), "b,c | eastus-3 | example-rg | ");
    const body = JSON.stringify({ key: btoa("/registry/minions/b") });
    assertEquals(
      (await (await fetch(`${server.etcd.url}/v3/kv/deleterange`, { method: "POST", body })).json()).deleted,
      "1",
    );
    await server.restart();
    await follows("c |  | example-rg | ");
    await addNode("d", { [ZONE]: "eastus-1" });
    await follows("c,d | eastus-1 | example-rg | ");
  });

  await t.step("more nodes than one page holds", async () => {
    for (let batch = 0; batch < 11; batch++) {
      await Promise.all(Array.from({ length: 50 }, (_, i) => addNode(`n-${batch}-${i}`)));
    }
    await eventually("the watch to catch up", () => cloud.nodes.names().size === 552);
    await using other = await createCloud();
    await using _ = await connectCluster(other, kubeConfig);
    assertEquals(other.nodes.names(), cloud.nodes.names());
  });

  await t.step("events are written, and repeats are counted", async () => {
    const involvedObject = { kind: "Service", namespace: "default", name: "web" };
    for (let i = 0; i < 3; i++) {
      connection.events.record({ involvedObject, type: "Warning", reason: "Trouble", message: "text" });
    }
    const columns = "{.items[*].reason},{.items[*].count},{.items[*].source.component}";
    await eventually(
      "the event",
      async () => await kubectl(`get events -o jsonpath=${columns}`) === "Trouble,3,azure-cloud-provider",
    );
  });

  await t.step("missing RBAC is named", async () => {
    await using other = await createCloud({ config: azure.config() });
    const stranger = await as("stranger");
    await assertRejects(() => connectCluster(other, stranger, { timeoutMs: 3000 }), AzureError, "nodes is forbidden");
  });
});
