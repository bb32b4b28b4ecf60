import { assert, assertEquals, assertStringIncludes } from "#assert";
import { failure } from "../testdata/fixture.ts";
import { type Cluster, cluster, DUAL_STACK, INTERNAL, names, ports, prefix, service } from "./testdata/cluster.ts";

const SHARED = { "azure-shared-securityrule": "true" };
const INBOUND = { protocol: "Tcp", access: "Allow", direction: "Inbound", sourcePortRange: "*" };

function destinations(c: Cluster) {
  return Object.fromEntries(
    c.securityRules().map(({ name, properties }) => [name, properties!.destinationAddressPrefixes]),
  );
}

Deno.test("sources are the ranges and service tags of each family", async () => {
  await using c = await cluster();
  const sources = async (annotations: Record<string, string>, spec = {}) => {
    await c.ensure(service(1, annotations, spec));
    return c.securityRules().map(({ properties }) => properties!.sourceAddressPrefix).sort();
  };
  const ranges = (...loadBalancerSourceRanges: string[]) => ({ loadBalancerSourceRanges });
  const annotated = { "load-balancer-source-ranges": "172.0.0.0/8, 10.1.2.3/8,10.0.0.0/8," };
  assertEquals(await sources(annotated), ["10.0.0.0/8", "172.0.0.0/8"]);
  assertEquals(await sources({}, ranges("0.0.0.0/0", "10.0.0.0/8")), ["Internet"]);
  assertEquals(await sources({ "azure-allowed-service-tags": "AzureCloud.eastus" }), ["AzureCloud.eastus"]);
  assertEquals(await sources({ "azure-allowed-service-tags": "Sql" }, ranges("0.0.0.0/0", " 1.2.3.4/32")), [
    "1.2.3.4/32",
    "Sql",
  ]);
  assertEquals(await sources({}, { ...DUAL_STACK, ...ranges("10.0.0.0/8", "FD00::1/64") }), [
    "10.0.0.0/8",
    "fd00::/64",
  ]);
  assertEquals(await sources(INTERNAL, ranges("10.0.0.0/8")), ["10.0.0.0/8"]);
  assertEquals(c.events, []);
  assertEquals(await sources(annotated, { ...DUAL_STACK, ...ranges("1.2.3.4/32") }), ["1.2.3.4/32"]);
  assertEquals(c.reasons(), ["IgnoredAnnotation", "NoSourceRanges"]);
});

Deno.test("long IPv6 ranges get distinct names that Azure accepts", async () => {
  await using c = await cluster();
  const long = "2001:1234:5678:9abd:1111:2222:3333:444";
  const loadBalancerSourceRanges = [`${long}1/128`, `${long}2/128`, "2001:1234:5678:9abd::4/128"];
  const web = service(1, {}, { ipFamilies: ["IPv6"], loadBalancerSourceRanges });
  await c.ensure(web);
  assertEquals(c.securityRules().map(({ properties }) => properties!.sourceAddressPrefix), loadBalancerSourceRanges);
  assert(names(c.securityRules()).includes(`${prefix(1)}-TCP-80-2001.1234.5678.9abd..4_128`));
  assertEquals(await c.writes(() => c.ensure(web)), []);
});

Deno.test("a shared rule gathers addresses, follows them, and goes with the last", async () => {
  await using c = await cluster();
  const first = await c.ensure(service(1, SHARED));
  const second = await c.ensure(service(2, SHARED));
  await c.ensure(service(3, SHARED, { loadBalancerIP: first, ...ports(443) }));
  assertEquals(destinations(c), { "shared-TCP-80-Internet": [first, second], "shared-TCP-443-Internet": [first] });
  assertEquals(await c.writes(() => c.ensure(service(1, SHARED))), []);

  const mine = c.addIp("mine").properties!.ipAddress!;
  await c.ensure(service(2, { ...SHARED, "azure-pip-name": "mine" }));
  await c.lbs.delete(service(1, SHARED, { ports: [] }));
  assertEquals(destinations(c), { "shared-TCP-80-Internet": [mine], "shared-TCP-443-Internet": [first] });

  await c.ensure(service(2, { "azure-pip-name": "mine" }));
  await c.lbs.delete(service(3));
  assertEquals(names(c.securityRules()), [`${prefix(2)}-TCP-80-Internet`]);
});

Deno.test("the status leads to a shared rule's entry when the load balancer was deleted by hand", async () => {
  await using c = await cluster();
  const ip = await c.ensure(service(1, SHARED));
  c.azure.remove(c.balancer()!.id!);
  await c.lbs.delete({ ...service(1, SHARED), status: { loadBalancer: { ingress: [{ ip }] } } });
  assertEquals([c.securityRules(), c.ips()], [[], []]);
});

Deno.test("an address leaves cloud-provider-azure's rules once all its Services have rules of their own", async () => {
  await using c = await cluster();
  const ip = await c.ensure(service(1));
  const second = service(2, {}, { loadBalancerIP: ip, ...ports(443) });
  await c.ensure(second);
  const name = "k8s-azure-lb_allow_IPv4_556f7044ec033071ec0dfcf7cd85bc93";
  c.edit(c.group().id!, ({ properties }) => {
    const to = { destinationPortRanges: ["80", "443"], destinationAddressPrefixes: [ip, "203.0.113.1"] };
    properties.securityRules = [{
      name,
      properties: { ...INBOUND, ...to, priority: 500, sourceAddressPrefix: "Internet" },
    }];
  });
  await c.ensure(service(1, {}, { loadBalancerSourceRanges: ["10.0.0.0/8"] }));
  assertEquals(destinations(c)[name], [ip, "203.0.113.1"]);
  await c.ensure(second);
  assertEquals(destinations(c)[name], ["203.0.113.1"]);
});

Deno.test("a new rule takes the lowest free priority, and an old one keeps its own", async () => {
  await using c = await cluster();
  const any = { ...INBOUND, sourceAddressPrefix: "*", destinationAddressPrefix: "*", destinationPortRange: "22" };
  const fill = (priorities: number[]) => {
    const rules = priorities.map((priority) => ({ name: `theirs-${priority}`, properties: { ...any, priority } }));
    c.azure.state.get(c.group().id!)!.properties!.securityRules = rules;
  };
  fill([500, 502]);
  await c.ensure(service(1, {}, ports(80, 81)));
  await c.ensure(service(1, {}, ports(81)));
  assertEquals(c.securityRules().map(({ properties }) => properties!.priority), [500, 502, 503]);
  fill(Array.from({ length: 3596 }, (_, index) => 500 + index));
  assertEquals((await failure(c.ensure(service(2)))).reason, "LimitExceeded");
});

Deno.test("a missing security group stops a Service that needs rules, before any write", async () => {
  await using c = await cluster({ securityGroupName: "gone" });
  assertStringIncludes((await failure(c.ensure(service(1)))).message, "no security group named gone");
  assertEquals(c.azure.count({ kind: "write" }), 0);
  await c.ensure(service(1, INTERNAL));
  await c.lbs.delete(service(1));
  assertEquals(c.balancers(), []);
});
