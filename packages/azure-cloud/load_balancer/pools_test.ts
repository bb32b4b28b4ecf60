import { assert, assertEquals, assertNotEquals, assertStringIncludes } from "#assert";
import type { NetworkInterface } from "../arm/network_resources.ts";
import { TYPES } from "../arm/resource_id.ts";
import { LABELS, UNINITIALIZED_TAINT } from "../nodes/node.ts";
import { failure } from "../testdata/fixture.ts";
import {
  type Cluster,
  cluster,
  DUAL_STACK,
  INTERNAL,
  labelled,
  names,
  nodeOf,
  notReady,
  ports,
  service,
} from "./testdata/cluster.ts";

const mode = (value: string) => ({ "azure-load-balancer-mode": value });

function addresses(c: Cluster, index = 0) {
  const pool = c.balancer()!.properties!.backendAddressPools![index]!;
  return pool.properties!.loadBalancerBackendAddresses!.map(({ name, properties }) =>
    `${name} ${properties!.ipAddress}`
  );
}

Deno.test("a node leaves both families' pools while it is excluded, and comes back", async () => {
  for (const vmType of ["standard", "vmss"] as const) {
    await using c = await cluster({ excludeNotReadyNodesFromLB: true, vmType });
    const [first, second] = [c.nodes[0]!, c.nodes[1]!];
    const sizes = async (node: typeof first) => {
      await c.ensure(service(1, {}, DUAL_STACK), [node, second]);
      return [c.members().length, c.members("kubernetes", "kubernetes-IPv6").length];
    };
    const exclusions = [
      notReady(first),
      labelled(first, { [LABELS.excludeFromLoadBalancers]: "" }),
      labelled(first, { [LABELS.managed]: "false" }),
      labelled(first, { [LABELS.resourceGroup]: "elsewhere" }),
    ];
    for (const excluded of exclusions) {
      assertEquals([await sizes(first), await sizes(excluded)], [[2, 2], [1, 1]]);
      assertNotEquals(c.lbs.nodeKey(excluded), c.lbs.nodeKey(first));
    }
    assertEquals(
      await sizes({ ...notReady(first), spec: { taints: [{ key: UNINITIALIZED_TAINT, effect: "NoSchedule" }] } }),
      [2, 2],
    );
    assertEquals(c.lbs.nodeKey(labelled(first, { irrelevant: "yes" })), c.lbs.nodeKey(first));
  }
});

Deno.test("options keep NotReady nodes in pools, and let the control plane join", async () => {
  for (const isOn of [true, false]) {
    await using c = await cluster({ excludeNotReadyNodesFromLB: isOn, excludeMasterFromStandardLB: isOn });
    await c.ensure(service(1), [notReady(c.nodes[0]!), labelled(c.nodes[1]!, { "kubernetes.io/role": "master" })]);
    assertEquals(c.members(), isOn ? [] : ["pool-0", "pool-1"]);
  }
});

Deno.test("a new instance inherits the pool and keeps it unregistered; a deleted Node's machine leaves", async () => {
  await using c = await cluster({ vmType: "vmss" });
  c.cloud.nodes.replace(c.nodes);
  await c.ensure(service(1));
  c.azure.addScaleSet({ name: "pool", capacity: 3 });
  c.cloud.nodes.delete(c.nodes[0]!.metadata!.name!);
  assertEquals(await c.writes(() => c.ensure(service(1), c.nodes.slice(1))), ["PUT 0"]);
  assertEquals(c.members(), ["pool/1", "pool/2"]);
});

Deno.test("machines are listed again only when nodes or members change, and drift is put right at once", async () => {
  await using c = await cluster();
  const listings =
    async () => (await c.writes(() => c.ensure(service(1))), c.azure.count({ type: TYPES.virtualMachine }));
  assertEquals([await listings(), await listings(), await listings()], [1, 1, 0]);
  c.edit(c.azure.id(TYPES.networkInterface, "pool-0-nic"), ({ properties }: NetworkInterface) => {
    delete properties!.ipConfigurations![0]!.properties!.loadBalancerBackendAddressPools;
  });
  assertEquals(await c.writes(() => c.ensure(service(1))), ["PUT pool-0-nic"]);
});

Deno.test("an interface is written in its own resource group; failed and vanished machines are skipped", async () => {
  await using c = await cluster({ vmType: "vmss" });
  const [plain, broken] = ["plain", "broken"].map((name) => nodeOf(c.azure, c.azure.addVirtualMachine({ name })));
  c.azure.state.get(c.azure.id(TYPES.networkInterface, "broken-nic"))!.properties!.provisioningState = "Failed";
  const { id } = c.azure.put<NetworkInterface>(
    c.azure.id(TYPES.networkInterface, "away-nic").replace("example-rg", "nics"),
    {
      properties: { ipConfigurations: [{ name: "ip", properties: { subnet: { id: c.azure.addNetwork() } } }] },
    },
  );
  c.edit(
    c.azure.id(TYPES.virtualMachine, "plain"),
    ({ properties }) => properties.networkProfile = { networkInterfaces: [{ id }] },
  );
  c.azure.inject({ match: { method: "PUT", type: TYPES.scaleSetVm }, before: (call) => c.azure.remove(call.id) });
  await c.ensure(service(1), [...c.nodes, plain!, broken!, { ...plain, metadata: { name: "no-machine" } }]);
  assertEquals(c.members(), ["away", "pool/1"]);
});

Deno.test("a machine behind another load balancer, or without the family, is skipped with a warning", async () => {
  await using c = await cluster();
  const other = await c.another({ clusterName: "other" });
  await other.cloud.loadBalancers.ensure(service(9), c.nodes.slice(0, 1));
  const v4 = nodeOf(c.azure, c.azure.addVirtualMachine({ name: "v4" }));
  await c.ensure(service(1, {}, DUAL_STACK), [...c.nodes, v4]);
  assertEquals([c.members(), c.members("kubernetes", "kubernetes-IPv6")], [["pool-1", "v4"], ["pool-1"]]);
  assertStringIncludes(c.events.at(-1)!.message, "Nodes pool-0, v4 cannot join kubernetes");
});

Deno.test("basic load balancers are one for each VM set, chosen by mode and by rule count", async () => {
  await using c = await cluster({
    loadBalancerSku: "basic",
    primaryAvailabilitySetName: "a",
    loadBalancerName: "main",
    maximumLoadBalancerRuleCount: 3,
  }, ["a", "b"]);
  const counts = () => [c.rules("main").length, c.rules("b").length];
  await c.ensure(service(1, {}, ports(1, 2)));
  await Promise.all([2, 3].map((number) => c.ensure(service(number, mode("__auto__")))));
  assertEquals([counts(), c.members("main"), c.members("b")], [[2, 2], ["a-0", "a-1"], ["b-0", "b-1"]]);
  await c.ensure(service(4, mode("B, a")));
  assertEquals(counts(), [3, 2]);
  assertEquals((await failure(c.ensure(service(5)))).reason, "LimitExceeded");
  assertStringIncludes((await failure(c.ensure(service(5, mode("a,c"))))).message, 'named "c"');
  assertEquals(await c.writes(() => c.ensure(service(1, mode("b"), ports(1, 2)))), [], "a Service never moves");
});

Deno.test("an internal basic load balancer is named after its VM set", async () => {
  await using c = await cluster({ loadBalancerSku: "basic", primaryAvailabilitySetName: "a" }, ["a", "b"]);
  await c.ensure(service(1, { ...INTERNAL, ...mode("b") }));
  assertEquals(names(c.balancers()), ["b-internal"]);
});

Deno.test("plain VMs of a scale set cluster stay out of a basic load balancer", async () => {
  await using c = await cluster({ vmType: "vmss", loadBalancerSku: "basic" });
  await c.ensure(service(1), [...c.nodes, nodeOf(c.azure, c.azure.addVirtualMachine({ name: "plain" }))]);
  assertEquals(c.members(), ["pool/0", "pool/1"]);
});

/** A Basic cluster with no `vmType`, whose nodes are two plain VMs and two instances of a scale set. */
async function mixedCluster() {
  const c = await cluster({ loadBalancerSku: "basic", vmType: "" });
  const instances = c.azure.addScaleSet({ name: "set", capacity: 2 }).map((machine) => nodeOf(c.azure, machine));
  return Object.assign(c, { instances });
}

Deno.test("with no vmType, a new Basic pool takes plain VMs and warns of the scale sets", async () => {
  await using c = await mixedCluster();
  const writes = await c.writes(() => c.ensure(service(1), [...c.instances, ...c.nodes]));
  assertEquals([c.members(), writes.includes("PUT set")], [["pool-0", "pool-1"], false]);
  assertStringIncludes(c.events[0]!.message, "Nodes set000000, set000001 cannot join kubernetes");
  assertStringIncludes(c.events[0]!.message, "are not plain VMs");
});

Deno.test("with no vmType, a Basic pool of scale sets takes no plain VM later", async () => {
  await using c = await mixedCluster();
  await c.ensure(service(1), c.instances);
  assertEquals(await c.writes(() => c.ensure(service(1), [...c.nodes, ...c.instances])), []);
  assertEquals([c.members(), c.reasons()], [["set/0", "set/1"], ["NodesNotInPool"]]);
});

Deno.test("turning on multiple standard load balancers moves other scale sets out of the primary one", async () => {
  await using c = await cluster({ vmType: "vmss", primaryScaleSetName: "a" }, ["a", "b"]);
  await c.ensure(service(1, mode("b")));
  assertEquals([c.members().length, c.reasons()], [4, ["IgnoredAnnotation"]]);
  const { cloud } = await c.another({ config: { enableMultipleStandardLoadBalancers: true } });
  await cloud.loadBalancers.ensure(service(2, mode("b")), c.nodes);
  c.azure.addScaleSet({ name: "b", capacity: 3 });
  assertEquals([c.members(), c.members("b")], [["a/0", "a/1"], ["b/0", "b/1", "b/2"]]);
});

Deno.test("a pre-configured pool is filled only when it had to be created, and its load balancer stays", async () => {
  await using c = await cluster({ preConfiguredBackendPoolLoadBalancerTypes: "external" });
  await c.ensure(service(1), c.nodes.slice(0, 1));
  await c.ensure(service(1), [notReady(c.nodes[0]!), c.nodes[1]!]);
  await c.ensure(service(2, INTERNAL));
  assertEquals([c.members(), c.members("kubernetes-internal")], [["pool-0"], ["pool-0", "pool-1"]]);
  await Promise.all([c.lbs.delete(service(1)), c.lbs.delete(service(2))]);
  assertEquals([names(c.balancers()), c.rules(), c.probes()], [["kubernetes"], [], []]);
  assert(c.reasons().includes("DeletingFrontendIPConfiguration"));
});

Deno.test("nodeIP pools list addresses, and need no call to Compute", async () => {
  await using c = await cluster({ vmType: "vmss", loadBalancerBackendPoolConfigurationType: "nodeIP" });
  const web = service(1, {}, DUAL_STACK);
  await c.ensure(web);
  assertEquals(addresses(c), ["pool000000 10.224.0.4", "pool000001 10.224.0.5"]);
  assertEquals(addresses(c, 1), ["pool000000 fd00:224::4", "pool000001 fd00:224::5"]);
  assertEquals(c.azure.count(({ type, status }) => type.includes("Compute") || status === 412), 0);
  assertEquals(await c.writes(async () => [await c.ensure(web), await c.ensure(web, [])]), []);
  assertEquals(await c.writes(() => c.ensure(web, c.nodes.slice(1))), ["PUT kubernetes", "PUT kubernetes-IPv6"]);
  assertEquals(addresses(c), ["pool000001 10.224.0.5"]);
});

Deno.test("a cluster can switch to nodeIP pools and back", async () => {
  await using c = await cluster({ vmType: "vmss" });
  const { cloud } = await c.another({ config: { loadBalancerBackendPoolConfigurationType: "nodeIP" } });
  await c.ensure(service(1));
  await cloud.loadBalancers.ensure(service(1), c.nodes);
  assertEquals([c.members().length, addresses(c).length], [0, 2]);
  await c.ensure(service(1));
  assertEquals([c.members().length, addresses(c).length], [2, 0]);
});

Deno.test("no machine joins a primary load balancer that is about to be deleted", async () => {
  await using c = await cluster({
    vmType: "vmss",
    primaryScaleSetName: "pool",
    enableMultipleStandardLoadBalancers: true,
  });
  await c.ensure(service(1, INTERNAL), []);
  await c.ensure(service(1));
  assertEquals([names(c.balancers()), c.members()], [["kubernetes"], ["pool/0", "pool/1"]]);
});
