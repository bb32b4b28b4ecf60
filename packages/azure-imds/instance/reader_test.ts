import { assert, assertEquals, assertRejects, assertThrows } from "#assert";
import type { InstanceMetadata } from "../mod.ts";
import { assertFails, fixture, nic } from "../testdata/fixture.ts";

const loadBalancer = {
  publicIpAddresses: [
    { frontendIpAddress: "203.0.113.4", privateIpAddress: "10.224.0.4" },
    { frontendIpAddress: "[2001:db8::4]", privateIpAddress: "[FD00:0::4]" },
  ],
  outboundRules: [{ frontendIpAddress: "203.0.113.99", privateIpAddress: "10.1.0.4" }],
};

function publicAddresses({ network }: InstanceMetadata): string[][] {
  return network.interface.map(({ ipv4, ipv6 }) =>
    [...ipv4.ipAddress, ...ipv6.ipAddress].map((each) => each.publicIpAddress)
  );
}

Deno.test("10,000 concurrent reads cause one instance request", async () => {
  await using f = await fixture({ loadBalancer });
  const { signal } = new AbortController();
  const results = await Promise.all(Array.from({ length: 10_000 }, () => f.imds.getInstance({ signal })));
  assert(results.every((each) => publicAddresses(each)[0]?.[0] === "203.0.113.4"));
  assertEquals([f.times("instance").length, f.times("loadbalancer").length], [1, 1]);
});

Deno.test("metadata is cached for a minute, and the read types apply", async () => {
  await using f = await fixture();
  const size = async (read?: "stale-allowed" | "force-refresh") => (await f.imds.getInstance({ read })).compute.vmSize;
  const original = await size();
  f.simulator.compute!.vmSize = "second";
  f.clock.advance(59_999);
  assertEquals(await size(), original);
  f.clock.advance(1);
  assertEquals([await size("stale-allowed"), await size()], [original, "second"]);
  f.simulator.compute!.vmSize = "third";
  assertEquals(await size("force-refresh"), "third");
  f.simulator.compute!.vmSize = "fourth";
  f.imds.invalidate();
  assertEquals(await size("stale-allowed"), "fourth");
});

Deno.test("one caller's abort or timeout does not fail another", async () => {
  const gate = Promise.withResolvers<void>();
  await using f = await fixture({}, {
    fetch: (url, init): Promise<Response> => gate.promise.then(() => fetch(url, init)),
  });
  const controller = new AbortController();
  const aborted = assertRejects(() => f.imds.getInstance({ signal: controller.signal }), DOMException);
  const [impatient, patient] = [f.imds.getInstance({ timeoutMs: 5 }), f.imds.getInstance()];
  await assertFails(impatient, "Timeout");
  controller.abort();
  await aborted;
  gate.resolve();
  assertEquals([(await patient).compute.name, f.times("instance").length], ["node-0", 1]);
});

Deno.test("no caller can change what another sees", async () => {
  await using f = await fixture({ loadBalancer });
  const instance = await f.imds.getInstance();
  const parts = [
    instance,
    instance.compute.tags,
    instance.primaryInterface!.ipv4.ipAddress[0]!,
    (await f.imds.getLoadBalancer())!,
  ];
  for (const part of parts) {
    assertThrows(() => Object.assign(part, { changed: true }), TypeError);
  }
});

Deno.test("a public address in one family does not stop the lookup for the other", async () => {
  const network = { interface: [nic("A", ["10.224.0.4", "198.51.100.1"], ["fd00::4"])] };
  await using f = await fixture({ network, loadBalancer });
  assertEquals(publicAddresses(await f.imds.getInstance()), [["198.51.100.1", "2001:db8::4"]]);
});

Deno.test("the load balancer is not asked when only pods' addresses lack a public one", async () => {
  await using f = await fixture({ network: { interface: [nic("A", ["10.0.0.4", "198.51.100.1"], ["10.0.0.5"])] } });
  await f.imds.getInstance();
  assertEquals(f.times("loadbalancer"), []);
});

Deno.test("a VM outside any load balancer has no public address, and that is cached", async () => {
  await using f = await fixture();
  assertEquals(publicAddresses(await f.imds.getInstance()), [[""]]);
  assertEquals([await f.imds.getLoadBalancer(), f.times("loadbalancer")], [undefined, [0]]);
});

Deno.test("any other load balancer failure fails the read, and is not cached", async () => {
  await using f = await fixture({ loadBalancer });
  const path = "/metadata/loadbalancer";
  f.simulator.inject({ path, status: 500, times: 5 });
  await assertFails(f.imds.getInstance(), "Unavailable", path);
  f.simulator.inject({ path, body: {} });
  await assertFails(f.imds.getInstance(), "InvalidResponse", "loadbalancer is missing");
  f.simulator.inject({ path, hang: true });
  await assertFails(f.imds.getInstance({ timeoutMs: 200 }), "Timeout", path);
  f.simulator.clearFaults();
  assertEquals(publicAddresses(await f.imds.getInstance()), [["203.0.113.4"]]);
});

Deno.test("the primary interface is told by address, never by order", async () => {
  const cases = [["127.0.0.1", undefined, "B"], ["10.224.0.4", "10.224.0.4", "B"], [
    "10.224.0.4",
    undefined,
    undefined,
  ]];
  for (const [address, primaryAddress, expected] of cases) {
    const network = { interface: [nic("A", ["10.1.0.4"]), nic("B", [address!])] };
    await using f = await fixture({ network, loadBalancer }, { primaryAddress });
    const instance = await f.imds.getInstance();
    assertEquals(instance.primaryInterface?.macAddress, expected);
    assertEquals(publicAddresses(instance), [[""], [address === "127.0.0.1" ? "" : "203.0.113.4"]]);
  }
});

Deno.test("without a network, getInstance fails and getCompute works", async () => {
  await using f = await fixture();
  f.simulator.network = undefined;
  assertEquals((await f.imds.getCompute()).name, "node-0");
  await assertFails(f.imds.getInstance(), "Incomplete", 'no "network" section');
});

Deno.test("without compute, getInstance and getCompute fail and getNetwork works", async () => {
  await using f = await fixture();
  f.simulator.compute = undefined;
  assertEquals((await f.imds.getNetwork()).interface.length, 1);
  await assertFails(f.imds.getInstance(), "Incomplete", 'no "compute" section');
  await assertFails(f.imds.getCompute(), "Incomplete", 'no "compute" section');
});

Deno.test("a document without a private address is an error, and is not cached", async () => {
  await using f = await fixture();
  const { network } = f.simulator;
  f.simulator.network = { interface: [nic("A", [""])] };
  await assertFails(f.imds.getInstance(), "Incomplete", "no private IP address");
  f.simulator.network = network;
  assertEquals((await f.imds.getInstance()).compute.name, "node-0");
});

Deno.test("unknown fields are kept at every level", async () => {
  await using f = await fixture({ loadBalancer });
  const network = { novel: 2, interface: [{ ...nic("A", ["10.224.0.4"]), novel: 3 }] };
  f.simulator.inject({ body: { novel: 0, compute: { name: "a", location: "b", novel: { deep: 1 } }, network } });
  const instance = await f.imds.getInstance();
  assertEquals<unknown>([
    instance.novel,
    instance.compute.novel,
    instance.network.novel,
    instance.primaryInterface?.novel,
  ], [0, { deep: 1 }, 2, 3]);
});

Deno.test("tags become a map, from the list if there is one", async () => {
  const tagsList = [{ name: "a:b", value: "c;d:e" }, { name: "__proto__", value: "x" }];
  await using f = await fixture({ compute: { tagsList } });
  assertEquals(Object.entries((await f.imds.getCompute()).tags), [["a:b", "c;d:e"], ["__proto__", "x"]]);
  f.simulator.compute = { name: "a", location: "b", tags: "url:https://example.com:8443;list:a;b;empty:" };
  const { tags } = await f.imds.getCompute({ read: "force-refresh" });
  assertEquals(tags, { url: "https://example.com:8443", list: "a;b", empty: "" });
});

Deno.test("user data is decoded to bytes", async () => {
  await using f = await fixture();
  assertEquals(await f.imds.getUserData(), undefined);
  f.simulator.compute!.userData = "AP8K";
  assertEquals(await f.imds.getUserData({ read: "force-refresh" }), Uint8Array.of(0, 255, 10));
  f.simulator.compute!.userData = "*";
  await assertFails(f.imds.getUserData({ read: "force-refresh" }), "InvalidResponse", "userData is not base64");
});
