import { assertEquals, assertRejects } from "#assert";
import { createCloud } from "../provider/cloud.ts";
import { AzureSimulator } from "../simulator/simulator.ts";
import { run } from "./simulate.ts";
import { addMachines, metadataServiceOf, simulatorHandler } from "./simulated_cluster.ts";
import { UsageError } from "./usage.ts";

Deno.test("azure simulate: the metadata service agrees with ARM, and its tokens are good there", async () => {
  for (const vmType of ["standard", "vmss"] as const) {
    const azure = new AzureSimulator();
    const [machine] = addMachines(azure, { names: ["a", "b"], vmType, ipv6: true });
    await using imds = await metadataServiceOf(azure, machine!);
    const instanceMetadataEndpoint = (await imds.listen()).url;
    await using server = azure;
    await server.listen();
    const facts = async (useInstanceMetadata: boolean) => {
      const identity = { useManagedIdentityExtension: true, aadClientId: "", aadClientSecret: "" };
      const config = azure.config({ vmType, instanceMetadataEndpoint, useInstanceMetadata, ...identity });
      await using cloud = await createCloud({ config, hostname: machine!.name, env: () => undefined });
      azure.resetCalls();
      const { nodeAddresses, ...rest } = await cloud.instances.metadata({ metadata: { name: machine!.name } });
      assertEquals(azure.count({ kind: "read" }) === 0, useInstanceMetadata);
      return { ...rest, addresses: nodeAddresses.map(({ address }) => address).sort() };
    };
    assertEquals(await facts(true), await facts(false));
  }
});

Deno.test("azure simulate: machines can be stopped, started and deleted", async () => {
  const azure = new AzureSimulator();
  const machines = addMachines(azure, { names: ["a"], vmType: "vmss", ipv6: false });
  const handler = simulatorHandler(azure, machines, () => {});
  const after = async (action: string, method = "POST") => {
    const { status } = await handler(new Request(`http://localhost/machines/pool000000/${action}`, { method }));
    await using cloud = await createCloud({ config: azure.config({ vmType: "vmss" }), fetch: azure.fetch });
    const node = { spec: { providerID: machines[0]!.providerID } };
    return [status, await cloud.instances.exists(node), await cloud.instances.isShutdown(node)];
  };
  assertEquals(await after("stop"), [200, true, true]);
  assertEquals(await after("start"), [200, true, false]);
  assertEquals(await after("delete", "GET"), [400, true, false]);
  assertEquals(await after("delete"), [200, false, false]);
  assertEquals(await after("stop"), [404, false, false]);
});

Deno.test("azure simulate: it does not replace a real config, and refuses flags that cannot work", async () => {
  const dir = await Deno.makeTempDir();
  await Deno.writeTextFile(`${dir}/azure.json`, '{"tenantId": "real"}');
  await assertRejects(() => run(["--dir", dir]), Error, "this command did not write it");
  assertEquals(await Deno.readTextFile(`${dir}/azure.json`), '{"tenantId": "real"}');
  for (const flags of ["--nodes=0", "--nodes=257", "--vm-type=flex", "--node=A/b", "--node=a --vm-type=vmss"]) {
    await assertRejects(() => run(["--dir", dir, ...flags.split(" ")]), UsageError);
  }
  await Deno.remove(dir, { recursive: true });
});
