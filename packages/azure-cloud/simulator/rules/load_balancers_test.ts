import { assertEquals, assertNotEquals, assertThrows } from "#assert";
import type { LoadBalancer, NetworkInterface, PublicIpAddress, SecurityGroup } from "../../arm/network_resources.ts";
import type { Resource } from "../../arm/resource.ts";
import { TYPES } from "../../arm/resource_id.ts";
import { cluster, INTERNAL, service } from "../../load_balancer/testdata/cluster.ts";
import { ArmFault } from "../state.ts";

Deno.test("the simulator refuses the load balancers, public IPs and security rules that Azure refuses", async () => {
  await using c = await cluster({ vmType: "vmss" });
  await Promise.all([c.ensure(service(1, { "azure-dns-label-name": "web" })), c.ensure(service(2, INTERNAL))]);
  const refusal = (action: () => unknown) => assertThrows(action, ArmFault).code;
  const editing =
    <T extends Resource>({ id }: T) => (change: (properties: Required<T["properties"] & object>) => unknown) =>
      refusal(() => c.edit(id!, ({ properties }) => void change(properties as Required<T["properties"] & object>)));
  const balancer = editing<LoadBalancer>(c.balancer()!);
  const internal = editing<LoadBalancer>(c.balancer("kubernetes-internal")!);
  const ip = editing<PublicIpAddress>(c.ips()[0]!);
  const group = editing<SecurityGroup>(c.group());
  const first = <T extends Resource>(list: T[]) => list[0]!.properties as NonNullable<T["properties"]>;
  const fixed = (privateIPAddress: string) => ({ privateIPAddress, privateIPAllocationMethod: "Static" });
  const taken = { frontendIPConfigurations: [{ name: "f", properties: { publicIPAddress: { id: c.ips()[0]!.id } } }] };

  const cases: [string, string][] = [
    [balancer((p) => p.probes = []), "InvalidResourceReference"],
    [balancer((p) => p.frontendIPConfigurations = []), "DeletingAllIpConfigsInLoadbalancerNotSupported"],
    [
      balancer((p) => p.loadBalancingRules.push({ ...p.loadBalancingRules[0], name: "twin" })),
      "RulesUseSameFrontendPort",
    ],
    [balancer((p) => p.probes.push({ ...p.probes[0], name: "a/b" })), "InvalidResourceName"],
    [balancer((p) => first(p.probes).protocol = "Http"), "ProbeRequestPathIsRequired"],
    [balancer((p) => first(p.loadBalancingRules).protocol = "All"), "HAPortsNotSupported"],
    [balancer((p) => p.backendAddressPools = p.loadBalancingRules = []), "BackendAddressPoolInUse"],
    [internal((p) => Object.assign(first(p.frontendIPConfigurations), fixed("10.224.0.4"))), "PrivateIPAddressInUse"],
    [
      internal((p) => Object.assign(first(p.frontendIPConfigurations), fixed("10.1.0.4"))),
      "PrivateIPAddressNotInSubnet",
    ],
    [refusal(() => c.azure.remove(c.balancer()!.id!)), "LoadBalancerInUseByVirtualMachineScaleSet"],
    [
      refusal(() => c.azure.put(c.azure.id(TYPES.loadBalancer, "other"), { properties: taken })),
      "PublicIPReferencedByMultipleIPConfigs",
    ],
    [refusal(() => c.azure.remove(c.ips()[0]!.id!)), "PublicIPAddressCannotBeDeleted"],
    [refusal(() => c.addIp("other", { properties: { dnsSettings: { domainNameLabel: "web" } } })), "DnsRecordInUse"],
    [ip((p) => p.ipTags = [{ ipTagType: "RoutingPreference", tag: "Internet" }]), "PropertyChangeNotAllowed"],
    [group((p) => p.securityRules.push({ ...p.securityRules[0], name: "twin" })), "SecurityRuleConflict"],
    [group((p) => first(p.securityRules).priority = 4097), "SecurityRuleInvalidPriority"],
    [group((p) => first(p.securityRules).sourceAddressPrefix = " 10.0.0.0/8"), "SecurityRuleInvalidAddressPrefix"],
    [
      group((p) => first(p.securityRules).sourceAddressPrefix = "fd00::/8"),
      "ResourceCannotContainAddressPrefixesFromDifferentAddressFamilies",
    ],
  ];
  assertEquals(cases.map(([found]) => found), cases.map(([, expected]) => expected));
});

Deno.test("a write changes the ETags of the resources linked to it", async () => {
  await using c = await cluster();
  await c.ensure(service(1));
  const [balancer, ip, nic] = [c.balancer()!.id!, c.ips()[0]!.id!, c.azure.id(TYPES.networkInterface, "pool-0-nic")];
  const changes = (id: string, action: () => void) => {
    const before = c.azure.get(id)!.etag;
    action();
    assertNotEquals(c.azure.get(id)!.etag, before);
  };
  const leave = ({ properties }: NetworkInterface) =>
    properties!.ipConfigurations![0]!.properties!.loadBalancerBackendAddressPools = [];
  changes(balancer, () => c.edit(ip, () => {}));
  changes(balancer, () => c.edit(nic, leave));
  changes(ip, () => c.azure.remove(balancer));
});
