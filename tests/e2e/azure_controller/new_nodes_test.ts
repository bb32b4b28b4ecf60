import { assertEquals, assertStringIncludes } from "#assert";
import type { V1Node } from "@kubernetes/client-node";
import { AzureSimulator } from "@kube-ts/azure-cloud/testing";
import { ImdsSimulator } from "@kube-ts/azure-imds/testing";
import { azureCommand, Cluster } from "./cluster.ts";

const UNINITIALIZED = { key: "node.cloudprovider.kubernetes.io/uninitialized", value: "true", effect: "NoSchedule" };

Deno.test("new Nodes get pod CIDRs from the controller, and the rest from the node manager", async (t) => {
  await using azure = new AzureSimulator();
  await azure.listen();
  await using imds = await new ImdsSimulator({ compute: { platformSubFaultDomain: "3" } }).listen();
  await using cluster = await Cluster.start();
  const configFile = `${cluster.server.dir}/azure.json`;
  const config = azure.config({ useInstanceMetadata: true, instanceMetadataEndpoint: imds.url });
  await Deno.writeTextFile(configFile, JSON.stringify(config));

  const register = (name: string) =>
    cluster.apply({ apiVersion: "v1", kind: "Node", metadata: { name }, spec: { taints: [UNINITIALIZED] } });
  const nodeWith = (name: string, field: "podCIDRs" | "providerID") =>
    cluster.until(`${name} to have ${field}`, async () => {
      const node = await cluster.get<V1Node>(`/api/v1/nodes/${name}`);
      return node?.spec?.[field] && node;
    }) as Promise<V1Node>;
  const nodeManager = (...args: string[]) =>
    azureCommand(["node-manager", `--kubeconfig=${cluster.kubeconfig}`, "--port=0", ...args]);

  await t.step("a Node that waited for the controller gets both families, and keeps no annotation", async () => {
    await register("node-0");
    cluster.controller(
      `--cloud-config=${configFile}`,
      "--controllers=node-ipam",
      "--allocate-node-cidrs=true",
      "--cluster-cidr=10.244.0.0/22,fd00:244::/48",
      "--service-cluster-ip-range=10.244.0.0/23",
    );
    const { metadata, spec } = await nodeWith("node-0", "podCIDRs");
    assertEquals(spec?.podCIDRs, ["10.244.2.0/24", "fd00:244::/64"]);
    assertEquals(Object.keys(metadata?.annotations ?? {}).filter((key) => key.includes("fence")), []);
  });

  await t.step("a full range gives an event, and a deleted Node's block returns", async () => {
    await register("leaving");
    await nodeWith("leaving", "podCIDRs");
    await register("node-1");
    const events = await cluster.until(
      "an event",
      () =>
        cluster.server.kubectl([
          "get",
          "events",
          "--field-selector=reason=CIDRNotAvailable",
          "-o=jsonpath={..message}",
        ]),
    );
    assertStringIncludes(events, "10.244.0.0/22 has no free /24 block");
    await cluster.server.kubectl(["delete", "node", "leaving"]);
    assertEquals((await nodeWith("node-1", "podCIDRs")).spec?.podCIDR, "10.244.3.0/24");
  });

  await t.step("the node manager initialises its own Node from the metadata service", async () => {
    await using manager = nodeManager(
      "--node-name=node-0",
      `--imds-endpoint=${imds.url}`,
      "--wait-routes=true",
      "--v=2",
    );
    const { metadata, spec, status } = await nodeWith("node-0", "providerID");
    assertEquals(spec?.taints?.filter(({ key }) => key === UNINITIALIZED.key) ?? [], []);
    assertEquals(metadata?.labels?.["topology.kubernetes.azure.com/sub-fault-domain"], "3");
    assertEquals(status?.addresses?.map(({ address }) => address), ["node-0", "10.224.0.4"]);
    assertEquals(status?.conditions?.map(({ reason }) => reason), ["NodeInitialization"]);
    assertEquals((await cluster.get<V1Node>("/api/v1/nodes/node-1"))?.spec?.providerID, undefined);
    assertEquals(await manager.stop("SIGTERM"), 0);
  });

  await t.step("with --use-instance-metadata=false it asks ARM, whatever the config says", async () => {
    imds.requests.length = 0;
    const { providerID } = azure.addVirtualMachine({ name: "node-1", zone: "2" });
    await using _manager = nodeManager(
      "--node-name=node-1",
      "--use-instance-metadata=false",
      `--cloud-config=${configFile}`,
    );
    const { metadata, spec } = await nodeWith("node-1", "providerID");
    assertEquals([spec?.providerID, metadata?.labels?.["topology.kubernetes.io/zone"]], [providerID, "eastus-2"]);
    assertEquals(imds.requests, []);
  });
});
