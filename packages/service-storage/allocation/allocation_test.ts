import { assert, assertEquals, assertMatch, assertThrows } from "#assert";
import { memoryStore, ServiceRegistry } from "../mod.ts";
import { DUAL, nodePort, refusal, service, used } from "../testdata/fixtures.ts";

Deno.test("an unusable range is refused by name", () => {
  assertThrows(() => new ServiceRegistry({ clusterIPRange: "10.0.0.0" }), SyntaxError, '"10.0.0.0"');
  assertThrows(() => new ServiceRegistry({ clusterIPRange: "10.0.0.0/31" }), RangeError, "no usable address");
  assertThrows(() => new ServiceRegistry({ clusterIPRange: "10.0.0.0/24,10.1.0.0/24" }), RangeError, "each family");
  assertThrows(() => new ServiceRegistry({ nodePortRange: "5-70000" }), RangeError, "5-70000");
});

Deno.test("the upper band fills first, then the static one, and then the range is full", async () => {
  const registry = new ServiceRegistry({ clusterIPRange: "10.0.0.0/26" });
  const hosts: number[] = [];
  for (let i = 0; i < 62; i++) {
    hosts.push(Number((await registry.create(service(`s${i}`))).spec.clusterIP!.split(".")[3]));
  }
  assert(hosts.slice(0, 46).every((host) => host > 16 && host < 63));
  assertEquals(hosts.toSorted((a, b) => a - b), Array.from({ length: 62 }, (_, i) => i + 1));
  await refusal(registry.create(service("more")), 500, "range is full (10.0.0.0/26)");
  assertEquals((await registry.usage())[0], { kind: "IPv4", range: "10.0.0.0/26", size: 62n, used: 62 });
});

Deno.test("replicas fill a range to its last value, and see each other's releases", async () => {
  const options = { store: memoryStore(), clusterIPRange: "10.0.0.0/25" };
  const replicas = [0, 1, 2].map(() => new ServiceRegistry(options));
  const results = await Promise.allSettled(
    Array.from({ length: 140 }, (_, i) => replicas[i % 3]!.create(service(`s${i}`))),
  );
  const created = results.flatMap((result) => result.status === "fulfilled" ? [result.value] : []);
  assertEquals([created.length, new Set(created.map(({ spec }) => spec.clusterIP)).size], [126, 126]);
  const freed = await replicas[0]!.delete(created[0]!.metadata.name);
  assertEquals((await replicas[1]!.create(service("late"))).spec.clusterIP, freed.spec.clusterIP);
});

Deno.test("large IPv6 ranges allocate", async () => {
  const registry = new ServiceRegistry({ clusterIPRange: "fd00:1::/64,10.128.0.0/12" });
  const { spec } = await registry.create(service("a", { ipFamilyPolicy: "RequireDualStack" }));
  assertMatch(spec.clusterIPs!.join(), /^fd00:1::[0-9a-f:]+,10\.1/);
  await registry.create(service("last", { clusterIP: "fd00:1::ffff:ffff:ffff:ffff" }));
  assertEquals((await registry.usage())[0], { kind: "IPv6", range: "fd00:1::/64", size: 2n ** 64n - 1n, used: 2 });
});

Deno.test("a port is held until the last finalizer goes, and is free at once after that", async () => {
  const registry = new ServiceRegistry();
  await registry.create(nodePort("a", 30003, { finalizers: ["a.example/hold"] }));
  assert((await registry.delete("a")).metadata.deletionTimestamp);
  await refusal(registry.create(nodePort("b", 30003)), 422, "already allocated");
  await registry.patch("a", { metadata: { finalizers: null } });
  await registry.create(nodePort("a", 30003));
});

Deno.test("a failed write holds nothing, and a health check port outlives a restart", async () => {
  const store = memoryStore(), registry = new ServiceRegistry({ store, clusterIPRange: DUAL });
  const local = { type: "LoadBalancer", externalTrafficPolicy: "Local", healthCheckNodePort: 30010 };
  const dual = (v4: string) => ({ ipFamilyPolicy: "RequireDualStack", clusterIP: v4, clusterIPs: [v4, "fd00:96::b"] });
  await refusal(registry.create(service("", local)), 422, "metadata.name");
  assertEquals(await used(registry), [0, 0, 0]);
  await registry.create(service("a", { ...local, ...dual("10.96.0.11") }));
  await refusal(registry.create(service("b", dual("10.96.0.12"))), 422, "fd00:96::b");
  assertEquals(await used(registry), [1, 1, 2]);
  await refusal(
    new ServiceRegistry({ store, clusterIPRange: DUAL }).create(nodePort("c", 30010)),
    422,
    "already allocated",
  );
});

Deno.test("a dry run holds nothing, reports a taken port, and warns of a taken address", async () => {
  const registry = new ServiceRegistry();
  const { spec } = await registry.create(nodePort("a", 31234));
  const warnings: string[] = [], options = { dryRun: true, onWarning: (text: string) => warnings.push(text) };
  await refusal(registry.create(nodePort("b", 31234), options), 422, "already allocated");
  await registry.create(service("b", { type: "NodePort", clusterIP: spec.clusterIP }), options);
  await registry.delete("a", options);
  assertEquals(warnings, [`without a dry run this write fails: ${spec.clusterIP} is already allocated`]);
  assertEquals(await used(registry), [1, 1]);
});

Deno.test("PreferDualStack keeps its families when the cluster gains one", async () => {
  const store = memoryStore();
  await new ServiceRegistry({ store }).create(service("a", { ipFamilyPolicy: "PreferDualStack" }));
  const edited = await new ServiceRegistry({ store, clusterIPRange: DUAL }).patch("a", {
    metadata: { labels: { a: "b" } },
  });
  assertEquals(edited.spec.ipFamilies, ["IPv4"]);
});

Deno.test("an ExternalName Service neither stores nor frees another's node port", async () => {
  const registry = new ServiceRegistry();
  await registry.create(nodePort("a", 30001));
  const alias = { type: "ExternalName", externalName: "example.com", ports: [{ port: 80, nodePort: 30001 }] };
  assertEquals((await registry.create(service("b", alias))).spec.ports![0]!.nodePort, undefined);
  await registry.delete("b");
  assertEquals(await used(registry), [1, 1]);
});
