import { assert, assertEquals, assertFalse } from "#assert";
import { ImdsSimulator, VirtualClock } from "@kube-ts/azure-imds/testing";
import type { VirtualMachine } from "../arm/compute_resources.ts";
import type { ConfigInput } from "../config/config.ts";
import { LABELS, type Node } from "../nodes/node.ts";
import { createCloud } from "../provider/cloud.ts";
import type { SimulatedNode } from "../simulator/cluster.ts";
import { failure, fixture } from "../testdata/fixture.ts";

const VMSS = { config: { vmType: "vmss" } } as const;
const byName = ({ name }: SimulatedNode): Node => ({ metadata: { name } });
const byId = ({ name, providerID }: SimulatedNode): Node => ({ metadata: { name }, spec: { providerID } });
const flat = (addresses: { type: string; address: string }[]) =>
  addresses.map(({ type, address }) => `${type} ${address}`);

/** A provider that has no credentials, and whose every request goes to the simulated metadata service. */
function onMetadata(imds: ImdsSimulator, config: ConfigInput = {}, hostname = "unused") {
  const options = { fetch: imds.fetch, clock: new VirtualClock(), env: () => undefined, hostname };
  return createCloud({ ...options, config: { useInstanceMetadata: true, cloudConfigType: "file", ...config } });
}

Deno.test("Instances: a mixed cluster's machines are described by name and by provider ID", async () => {
  await using f = await fixture(VMSS);
  const vm = f.azure.addVirtualMachine({
    name: "master",
    availabilitySet: "as",
    publicIp: true,
    size: "Standard_D4s_v3",
  });
  const [, instance] = f.azure.addScaleSet({
    name: "pool",
    capacity: 2,
    zones: ["1", "3"],
    publicIp: true,
    ipv6: true,
  });
  const expected = [
    [vm, "Standard_D4s_v3", "0", [
      "InternalIP 10.224.0.4",
      "Hostname master",
      `ExternalIP ${f.azure.state.list("Microsoft.Network/publicIPAddresses")[0]?.properties?.ipAddress}`,
    ]],
    [instance!, "Standard_D2s_v3", "eastus-3", [
      "InternalIP 10.224.0.6",
      "Hostname pool000001",
      "ExternalIP 198.19.0.2",
      "InternalIP fd00:224::5",
    ]],
  ] as const;
  const { instances, zones } = f.cloud;
  for (const [node, instanceType, zone, addresses] of expected) {
    const { name, id, providerID } = node;
    const nodeAddresses = await instances.nodeAddresses(name);
    assertEquals(flat(nodeAddresses), [...addresses]);
    assertEquals(await instances.nodeAddressesByProviderId(providerID), nodeAddresses);
    assertEquals(await instances.instanceId(name), id);
    assertEquals([await instances.instanceType(name), await instances.instanceTypeByProviderId(providerID)], [
      instanceType,
      instanceType,
    ]);
    for (const form of [byName, byId]) {
      assertEquals(await instances.metadata(form(node)), {
        providerID,
        instanceType,
        nodeAddresses,
        zone,
        region: "eastus",
      });
    }
    for (const found of [await zones.byNodeName(name), await zones.byProviderId(providerID.toLowerCase())]) {
      assertEquals(found, { failureDomain: zone, region: "eastus" });
    }
  }
});

Deno.test("Instances: 'does not exist' takes a definite answer", async () => {
  const faults = [{ status: 429 }, { status: 500 }, { status: 403 }, { disconnect: true }, {
    status: 404,
    code: "SubscriptionNotFound",
  }];
  await using f = await fixture(VMSS);
  const [kept, instance] = f.azure.addScaleSet({ name: "pool", capacity: 2 });
  const vm = f.azure.addVirtualMachine({ name: "master" });
  const [whole] = f.azure.addScaleSet({ name: "gone", capacity: 1 });
  for (const id of [instance!.id, vm.id, whole!.id.replace("/virtualMachines/0", "")]) f.azure.remove(id);
  const ask = async (node: Node, fault = {}) => {
    const { cloud } = await f.another();
    await cloud.instances.exists(byName(kept!));
    f.azure.resetCalls();
    f.azure.clearFaults();
    f.azure.inject(fault);
    return await cloud.instances.exists(node);
  };
  for (const node of [instance!, vm, whole!].flatMap((one) => [byName(one), byId(one)])) {
    assertFalse(await ask(node));
    // Whichever of the calls behind that answer fails, there is no answer.
    for (let skip = f.azure.count({ kind: "read" }) - 1; skip >= 0; skip--) {
      for (const fault of faults) await failure(ask(node, { ...fault, skip }));
    }
  }
});

Deno.test("Instances: a machine that appears under a tombstone exists, at no cost of a list", async () => {
  await using f = await fixture(VMSS);
  const [first] = f.azure.addScaleSet({ name: "pool", capacity: 1 });
  const next = { name: "pool000001", id: "", providerID: first!.providerID.replace(/0$/, "1") };
  for (const form of [byName, byId]) assertFalse(await f.cloud.instances.exists(form(next)));
  f.azure.addScaleSet({ name: "pool", capacity: 2 });
  f.azure.resetCalls();
  for (const form of [byName, byId]) assert(await f.cloud.instances.exists(form(next)));
  assertEquals(f.azure.count({ isList: true }), 0);
});

Deno.test("Instances: a young Node exists until its grace period ends", async () => {
  await using f = await fixture({ config: { nodeInstanceNotFoundGracePeriodInSeconds: 60 } });
  const node = { metadata: { name: "n", creationTimestamp: new Date(f.clock.now()).toISOString() } };
  assert(await f.cloud.instances.exists(node));
  f.clock.advance(60_000);
  assertFalse(await f.cloud.instances.exists(node));
});

Deno.test("Instances: a Node is looked for in the resource group of its own label", async () => {
  await using f = await fixture();
  f.azure.addVirtualMachine({ name: "n", resourceGroup: "other" });
  assertFalse(await f.cloud.instances.exists({ metadata: { name: "n" } }));
  assert(await f.cloud.instances.exists({ metadata: { name: "n", labels: { [LABELS.resourceGroup]: "Other" } } }));
});

const IS_SHUTDOWN = { running: false, starting: false, stopped: true, deallocating: true, deallocated: true };

for (const [state, expected] of Object.entries(IS_SHUTDOWN)) {
  Deno.test(`Instances: isShutdown is ${expected} for a machine that is ${state}`, async () => {
    await using f = await fixture();
    const { id, providerID } = f.azure.addVirtualMachine({ name: "n" });
    f.azure.setPowerState(id, state);
    assertEquals(await f.cloud.instances.isShutdownByProviderId(providerID), expected);
  });
}

const UNSETTLED = { "is being updated": { provisioningState: "Updating" }, "has no power state": { instanceView: {} } };

for (const [name, properties] of Object.entries(UNSETTLED)) {
  Deno.test(`Instances: a stopped machine that ${name} is not shut down`, async () => {
    await using f = await fixture();
    const { id, providerID } = f.azure.addVirtualMachine({ name: "n" });
    f.azure.setPowerState(id, "stopped");
    Object.assign(f.azure.state.get<VirtualMachine>(id)!.properties!, properties);
    assertFalse(await f.cloud.instances.isShutdownByProviderId(providerID));
  });
}

Deno.test("Instances: a machine that is gone, or not yet known, is not shut down", async () => {
  await using f = await fixture();
  const { id, providerID } = f.azure.addVirtualMachine({ name: "n" });
  f.azure.remove(id);
  assertFalse(await f.cloud.instances.isShutdownByProviderId(providerID));
  assertFalse(await f.cloud.instances.isShutdownByProviderId(""));
});

Deno.test("Instances: unmanaged nodes exist and have nothing, and Azure is not asked", async () => {
  await using f = await fixture();
  const { instances, zones, nodes } = f.cloud;
  nodes.replace([{ metadata: { name: "onprem", labels: { [LABELS.managed]: "false" } } }]);
  assert(await instances.exists({ metadata: { name: "onprem" } }) && await instances.existsByProviderId("kind://x/y"));
  assertEquals([
    await instances.instanceId("onprem"),
    await instances.instanceType("onprem"),
    await instances.nodeAddresses("onprem"),
  ], ["onprem", "", []]);
  assertEquals((await instances.metadata({ spec: { providerID: "kind://x/y" } })).providerID, "kind://x/y");
  for (const zone of [await zones.byNodeName("onprem"), await zones.byProviderId("kind://x/y")]) {
    assertEquals(zone, { failureDomain: "", region: "" });
  }
  assertEquals(f.azure.count(), 0);
});

Deno.test("Instances: an empty provider ID is refused", async () => {
  await using f = await fixture();
  assertEquals((await failure(f.cloud.instances.existsByProviderId(""))).reason, "Invalid");
});

Deno.test("Instances: SSH keys are not supported", async () => {
  await using f = await fixture();
  const error = await failure(f.cloud.instances.addSshKeyToAllInstances("me", new Uint8Array()));
  assertEquals(error.reason, "Unsupported");
});

Deno.test("Instances: a host's node has the host's name", async () => {
  await using f = await fixture();
  assertEquals(f.cloud.instances.currentNodeName("host"), "host");
});

Deno.test("Instances: without credentials the local node is answered from metadata, and others fail", async () => {
  const imds = new ImdsSimulator({
    compute: {
      name: "Node-0",
      subscriptionId: "SUB",
      resourceGroupName: "My-RG",
      location: "EastUS",
      zone: "2",
      vmSize: "Big",
    },
    network: {
      interface: [{
        ipv4: { ipAddress: [{ privateIpAddress: "10.0.0.4", publicIpAddress: "" }, { privateIpAddress: "10.0.0.5" }] },
        ipv6: { ipAddress: [{ privateIpAddress: "fd00::4" }] },
      }],
    },
    loadBalancer: { publicIpAddresses: [{ frontendIpAddress: "[2001:db8::1]", privateIpAddress: "[fd00::4]" }] },
  });
  await using cloud = await onMetadata(imds);
  const { nodeAddresses, ...rest } = await cloud.instances.metadata({ metadata: { name: "node-0" } });
  const providerID =
    "azure:///subscriptions/sub/resourceGroups/my-rg/providers/Microsoft.Compute/virtualMachines/Node-0";
  assertEquals(rest, { providerID, instanceType: "Big", zone: "eastus-2", region: "eastus" });
  assertEquals(flat(nodeAddresses), [
    "Hostname node-0",
    "InternalIP 10.0.0.4",
    "InternalIP fd00::4",
    "ExternalIP 2001:db8::1",
  ]);
  assertEquals(await cloud.instances.nodeAddressesByProviderId(providerID), nodeAddresses);
  assertEquals(await cloud.zones.local(), { failureDomain: "eastus-2", region: "eastus" });
  assertFalse(cloud.hasCredentials);
  const others = [
    cloud.instances.nodeAddresses("node-1"),
    cloud.instances.existsByProviderId(`${providerID}1`),
    cloud.zones.byNodeName("node-0"),
  ];
  for (const error of await Promise.all(others.map(failure))) assertEquals(error.reason, "NoCredentials");
});

Deno.test("Instances: the local scale set instance is known by host name, and placed by fault domain", async () => {
  const imds = new ImdsSimulator({
    compute: { name: "my_pool_10", vmScaleSetName: "my_pool", zone: "", platformFaultDomain: "3" },
  });
  await using cloud = await onMetadata(imds, { vmType: "vmss" }, "POOL00000A");
  assert(
    (await cloud.instances.instanceId("pool00000a")).endsWith("/virtualMachineScaleSets/my_pool/virtualMachines/10"),
  );
  assertEquals((await cloud.zones.local()).failureDomain, "3");
});

Deno.test("Instances: a failure of the metadata service is not followed by ARM, but a missing size is", async () => {
  const imds = new ImdsSimulator({ compute: { vmSize: "" } });
  await using f = await fixture();
  f.azure.addVirtualMachine({ name: "node-0" });
  const fetch: typeof globalThis.fetch = (url, init) =>
    String(url).includes(":2/") ? imds.fetch(url, init) : f.azure.fetch(url, init);
  const { cloud } = await f.another({
    fetch,
    config: { useInstanceMetadata: true, instanceMetadataEndpoint: "http://127.0.0.1:2" },
  });
  imds.inject({ status: 400, times: Infinity });
  assertEquals([(await failure(cloud.instances.nodeAddresses("node-0"))).reason, f.azure.count({ kind: "read" })], [
    "MetadataFailed",
    0,
  ]);
  imds.clearFaults();
  assertEquals(await cloud.instances.instanceType("node-0"), "Standard_D2s_v3");
});

Deno.test("Zones: the local host's comes from ARM, and a VM with no fault domain is in the first", async () => {
  await using f = await fixture({ ...VMSS, hostname: "Host" });
  const { id } = f.azure.addVirtualMachine({ name: "host" });
  f.azure.state.get<VirtualMachine>(id)!.properties!.instanceView = {};
  assertEquals(await f.cloud.zones.local(), { failureDomain: "0", region: "eastus" });
});

Deno.test("Zones: a scale set instance with no fault domain is an error", async () => {
  await using f = await fixture(VMSS);
  const [instance] = f.azure.addScaleSet({ name: "pool", capacity: 1 });
  f.azure.state.get<VirtualMachine>(instance!.id)!.properties!.instanceView = {};
  assertEquals((await failure(f.cloud.zones.byNodeName(instance!.name))).reason, "InvalidResponse");
});

Deno.test("Zones: a zone that is no number is an error", async () => {
  await using f = await fixture(VMSS);
  f.azure.addVirtualMachine({ name: "odd", zone: "a" });
  assertEquals((await failure(f.cloud.zones.byNodeName("odd"))).reason, "InvalidResponse");
});

Deno.test("Zones: a provider ID with no machine is InstanceNotFound", async () => {
  await using f = await fixture(VMSS);
  const { providerID } = f.azure.addVirtualMachine({ name: "host" });
  assertEquals((await failure(f.cloud.zones.byProviderId(`${providerID}x`))).reason, "InstanceNotFound");
});

Deno.test("Instances: a node exists if its scale set is newer than the cache, and shares a prefix with another", async () => {
  await using f = await fixture(VMSS);
  const [old] = f.azure.addScaleSet({ name: "blue", computerNamePrefix: "pool", capacity: 1 });
  assert(await f.cloud.instances.exists(byName(old!)));
  const [, fresh] = f.azure.addScaleSet({ name: "green", computerNamePrefix: "pool", capacity: 2 });
  assert(await f.cloud.instances.exists(byName(fresh!)));
  assertFalse(await f.cloud.instances.exists({ metadata: { name: "pool000002" } }));
});
