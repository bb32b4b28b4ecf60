import { assert, assertEquals, assertNotEquals, assertStringIncludes } from "#assert";
import type { PublicIpAddress } from "../arm/network_resources.ts";
import { TYPES } from "../arm/resource_id.ts";
import { failure } from "../testdata/fixture.ts";
import { cluster, DUAL_STACK, names, ports, prefix, service } from "./testdata/cluster.ts";

const OWN = `kubernetes-${prefix(1)}`;
const label = (name: string) => ({ "azure-dns-label-name": name });
const labelOf = (ip: PublicIpAddress | undefined) => ip?.properties?.dnsSettings?.domainNameLabel;

Deno.test("a public IP that is not this cluster's is used, but never written or deleted", async () => {
  const tagSets = [{}, { service: "" }, { service: "payments" }, {
    service: "default/svc-1",
    "kubernetes-cluster-name": "other",
  }, { "k8s-azure-service": "default/svc-1", "k8s-azure-cluster-name": "other" }];
  for (const tags of tagSets) {
    await using c = await cluster({ tags: "a=b" });
    const loadBalancerIP = c.addIp("mine", { tags }).properties!.ipAddress!;
    assertEquals(await c.ensure(service(1, { "azure-pip-tags": "c=d" }, { loadBalancerIP })), loadBalancerIP);
    assertEquals(await c.ensure(service(1, { "azure-pip-name": "MINE" })), loadBalancerIP);
    await c.lbs.delete(service(1));
    assertEquals([c.azure.count({ kind: "write", type: TYPES.publicIp }), names(c.ips())], [0, ["mine"]]);
  }
});

Deno.test("either set of ownership tags counts, and only the set that is there is rewritten", async () => {
  for (const key of ["service", "k8s-azure-service", "Service"]) {
    await using c = await cluster();
    const loadBalancerIP = c.addIp(OWN, { tags: { [key]: "default/svc-1" } }).properties!.ipAddress!;
    const second = service(2, {}, { loadBalancerIP, ...ports(443) });
    await Promise.all([c.ensure(service(1)), c.ensure(second)]);
    assertEquals(c.ips()[0]!.tags, { [key]: "default/svc-1,default/svc-2" });
    await c.lbs.delete(service(1));
    assertEquals(c.ips()[0]!.tags, { [key]: "default/svc-2" });
    await c.lbs.delete(second);
    assertEquals(c.ips(), []);
  }
});

Deno.test("a public IP that cannot serve is refused before any write", async () => {
  await using c = await cluster();
  c.addIp("basic", { sku: { name: "Basic" } });
  c.addIp("v4");
  c.azure.addVirtualMachine({ name: "jump", publicIp: true });
  const cases: [Record<string, string>, object, string][] = [
    [{ "azure-pip-name": "nope" }, {}, "has no public IP named nope"],
    [{}, { loadBalancerIP: "203.0.113.9" }, "has no public IP with the address 203.0.113.9"],
    [{ "azure-pip-name": "v4" }, { loadBalancerIP: "203.0.113.9" }, "named v4 with the address 203.0.113.9"],
    [{ "azure-pip-name": "basic" }, {}, "has the SKU Basic, expected Standard"],
    [{ "azure-pip-name-ipv6": "v4" }, DUAL_STACK, "v4 is not IPv6"],
    [{ "azure-pip-name": "jump-ip" }, {}, "is in use by"],
  ];
  for (const [annotations, spec, message] of cases) {
    assertStringIncludes((await failure(c.ensure(service(1, annotations, spec)))).message, message);
  }
  assertEquals(c.azure.count({ kind: "write" }), 0);
});

Deno.test("annotated tags outrank configured ones, cannot change ownership, and do not flap when shared", async () => {
  await using c = await cluster({ tags: "a=config,b=config" });
  const first = service(1, { "azure-pip-tags": "A = one, k8s-azure-service=x/y, k8s-azure-cluster-name=z" });
  const loadBalancerIP = await c.ensure(first);
  const second = service(2, { "azure-pip-tags": "a=two,c=two" }, { loadBalancerIP, ...ports(443) });
  await c.ensure(second);
  const { a, b, c: added, "k8s-azure-service": users, "k8s-azure-cluster-name": owner } = c.ips()[0]!.tags!;
  assertEquals([a, b, added, users, owner], ["one", "config", "two", "default/svc-1,default/svc-2", "kubernetes"]);
  assertEquals(await c.writes(async () => [await c.ensure(first), await c.ensure(second)]), []);
});

Deno.test("a DNS label is set, changed, kept and cleared, with no 412 from the load balancer's new ETag", async () => {
  await using c = await cluster();
  await c.ensure(service(1, label("first")));
  await c.ensure(service(1, label("second"), ports(443)));
  await c.ensure(service(1));
  assertEquals(labelOf(c.ips()[0]), "second");
  await c.ensure(service(1, label("")));
  assertEquals([labelOf(c.ips()[0]), Object.keys(c.ips()[0]!.tags!).filter((key) => /dns/.test(key))], [undefined, []]);
  assertEquals(c.azure.count({ status: 412 }), 0);
});

Deno.test("the DNS label of a managed public IP has one holder at a time", async () => {
  await using c = await cluster();
  const loadBalancerIP = await c.ensure(service(1, label("web")));
  const second = service(2, label("other"), { loadBalancerIP, ...ports(443) });
  assertStringIncludes((await failure(c.ensure(second))).message, "belongs to Service default/svc-1");
  await c.ensure(service(2, {}, { loadBalancerIP, ...ports(443) }));
  await c.lbs.delete(service(1));
  await c.ensure(second);
  assertEquals(labelOf(c.ips()[0]), "other");
});

Deno.test("a DNS label follows its Service to a user's public IP and back, and that IP is never tagged", async () => {
  await using c = await cluster();
  c.addIp("mine", { properties: { publicIPAllocationMethod: "Static", dnsSettings: { domainNameLabel: "old" } } });
  const labels = () => c.ips().map((ip) => [ip.name, labelOf(ip)]);
  await c.ensure(service(1, label("web")));
  await c.ensure(service(1, { "azure-pip-name": "mine", ...label("web") }));
  assertEquals([labels(), c.ips()[0]!.tags ?? {}], [[["mine", "web"]], {}]);
  await c.ensure(service(1, label("web")));
  assertEquals(labels(), [["mine", undefined], [OWN, "web"]]);
});

Deno.test("new IP tags recreate a managed public IP under its own name, though it is the only frontend", async () => {
  await using c = await cluster();
  const before = await c.ensure(service(1, label("web")));
  const tagged = service(1, { ...label("web"), "azure-pip-ip-tags": "RoutingPreference=Internet" });
  const after = await c.ensure(tagged);
  assertNotEquals(after, before);
  assertEquals(
    c.ips().map((ip) => [ip.name, ip.properties!.ipTags, labelOf(ip)]),
    [[OWN, [{ ipTagType: "RoutingPreference", tag: "Internet" }], "web"]],
  );
  assertEquals(c.securityRules().map(({ properties }) => properties!.destinationAddressPrefix), [after]);
  assertEquals(await c.writes(async () => [await c.ensure(tagged), await c.ensure(service(1))]), []);

  await c.ensure(service(2, {}, { loadBalancerIP: after, ...ports(443) }));
  assertEquals([await c.ensure(service(1, { "azure-pip-ip-tags": "" })), c.reasons()], [after, ["IgnoredAnnotation"]]);
});

Deno.test("a public IP comes from the annotated prefix and resource group, and is released when they change", async () => {
  await using c = await cluster();
  c.azure.addResourceGroup("ips");
  const id = c.azure.id("Microsoft.Network/publicIPPrefixes", "block");
  await c.ensure(service(1, { "azure-load-balancer-resource-group": "ips", "azure-pip-prefix-id": id }));
  assert(c.ips()[0]!.id!.endsWith(`/ips/providers/${TYPES.publicIp}/${OWN}-block`));
  assertEquals(c.ips()[0]!.properties!.publicIPPrefix, { id });
  await c.ensure(service(1));
  assertEquals(c.ips().map(({ id }) => id), [c.azure.id(TYPES.publicIp, OWN)]);
});

Deno.test("a public IP whose load balancer write failed is found, and deleted, even if annotations changed", async () => {
  await using c = await cluster({ loadBalancerSku: "basic" });
  c.azure.addResourceGroup("ips");
  const stranded = service(1, { "azure-load-balancer-resource-group": "ips" }, { ipFamilies: ["IPv6"] });
  c.azure.inject({ match: { method: "PUT", type: TYPES.loadBalancer }, status: 400, code: "QuotaExceeded" });
  assertEquals((await failure(c.ensure(stranded))).code, "QuotaExceeded");
  assertEquals([await c.lbs.get(stranded), c.reasons()], [{ ingress: [] }, ["CreateOrUpdateLoadBalancer"]]);
  await c.lbs.delete(service(1, { "azure-load-balancer-tcp-idle-timeout": "x", "azure-allowed-ip-ranges": "y" }));
  assertEquals(c.ips(), []);
});

Deno.test("a group that may not be read fails only the Service that names it, and not its deletion", async () => {
  await using c = await cluster();
  const locked = service(1, { "azure-load-balancer-resource-group": "locked" });
  c.azure.inject({ match: ({ id }) => id.includes("/locked/"), status: 403, times: Infinity });
  const [error] = await Promise.all([failure(c.ensure(locked)), c.ensure(service(2))]);
  assertEquals([error.reason, c.reasons()], ["Forbidden", ["ListPublicIPs"]]);
  await c.lbs.delete(locked);
});

Deno.test("a failed public IP is repaired, and one that Azure will not delete is reported", async () => {
  await using c = await cluster();
  const { id } = c.addIp("mine");
  c.azure.inject({
    match: { method: "PUT", type: TYPES.loadBalancer },
    before: () => c.azure.state.get(id!)!.properties!.provisioningState = "Failed",
  });
  const writes = await c.writes(() => c.ensure(service(1, { "azure-pip-name": "mine" }), []));
  assertEquals(writes, ["PUT kubernetes", "PUT mine", "PUT kubernetes", "PUT k8s-nsg"]);

  await c.ensure(service(2));
  c.azure.inject({
    match: { method: "DELETE", type: TYPES.publicIp },
    status: 400,
    code: "PublicIPAddressCannotBeDeleted",
  });
  await c.lbs.delete(service(2));
  assertEquals(c.reasons(), ["DeletePublicIPAddress"]);
});
