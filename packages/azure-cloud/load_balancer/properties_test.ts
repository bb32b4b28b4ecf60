import { assert, assertEquals, assertGreater } from "#assert";
import * as fc from "fast-check";
import type { LoadBalancer, PublicIpAddress } from "../arm/network_resources.ts";
import type { Resource } from "../arm/resource.ts";
import { TYPES } from "../arm/resource_id.ts";
import type { ConfigInput } from "../config/config.ts";
import { AzureError } from "../runtime/error.ts";
import type { LoadBalancers } from "./api.ts";
import { type Cluster, cluster, notReady, service } from "./testdata/cluster.ts";
import {
  configs,
  crashAfter,
  describe,
  faults,
  inject,
  SERVICE_COUNT,
  type Shape,
  steps,
} from "./testdata/scenarios.ts";

const RUNS = { seed: Number(Deno.env.get("SEED") ?? 20251), numRuns: Number(Deno.env.get("RUNS") ?? 20) };
const KINDS = [
  TYPES.loadBalancer,
  TYPES.publicIp,
  TYPES.securityGroup,
  TYPES.networkInterface,
  TYPES.scaleSet,
  TYPES.scaleSetVm,
];

/** A cluster in which other people have things too, with fields that the provider has never heard of. */
async function inhabited(config: ConfigInput, withBalancer: boolean): Promise<Cluster> {
  const c = await cluster(config, ["a", "b"]);
  const future = { futureField: { kept: ["as", "it", "is"] } };
  c.azure.addResourceGroup("ips");
  c.addIp("users", { tags: { service: "payments" }, ...future });
  c.addIp("other-clusters", { tags: { service: "default/svc-0", "kubernetes-cluster-name": "other" } });
  c.edit(c.group().id!, ({ properties }) => {
    const ends = {
      sourceAddressPrefix: "*",
      sourcePortRange: "*",
      destinationAddressPrefix: "*",
      destinationPortRange: "22",
    };
    const ssh = { protocol: "Tcp", access: "Deny", direction: "Inbound", priority: 501, ...ends, ...future };
    Object.assign(properties, future, { securityRules: [{ name: "theirs", properties: ssh }] });
  });
  for (const type of KINDS.slice(3)) for (const one of c.azure.state.list(type)) Object.assign(one.properties!, future);
  if (!withBalancer) return c;
  const id = c.azure.id(TYPES.loadBalancer, "kubernetes");
  const ip = c.addIp("theirs");
  const theirs = (properties: object) => [{ name: "theirs", properties: { ...properties, ...future } }];
  const to = (list: string) => ({ id: `${id}/${list}/theirs` });
  c.azure.put(id, {
    sku: ip.sku!,
    tags: { theirs: "yes" },
    properties: {
      ...future,
      frontendIPConfigurations: theirs({ publicIPAddress: { id: ip.id } }),
      backendAddressPools: theirs({}),
      probes: theirs({ protocol: "Tcp", port: 22 }),
      loadBalancingRules: theirs({
        ...{ protocol: "Tcp", frontendPort: 80, backendPort: 22, probe: to("probes") },
        frontendIPConfiguration: to("frontendIPConfigurations"),
        backendAddressPool: to("backendAddressPools"),
      }),
    },
  });
  return c;
}

/** All of Azure, but for ETags, and for the cluster's pools on `keptBalancer`, which outlive its Services. */
function snapshot(c: Cluster, keptBalancer: boolean): unknown {
  const isKeptPool = (item: Resource) =>
    keptBalancer && /\/kubernetes\/backendAddressPools\/kubernetes/.test(item?.id ?? "");
  return JSON.parse(JSON.stringify(KINDS.map((type) => c.all(type)), (key, value) => {
    const kept = Array.isArray(value) ? value.filter((item) => !isKeptPool(item)) : value;
    return key === "etag" || kept?.length === 0 ? undefined : kept;
  }));
}

/** What Azure balances and admits, read without the provider's help. */
function traffic(c: Cluster) {
  const ours = ({ name }: Resource) => name !== "theirs";
  const balanced = c.balancers().flatMap(({ properties }) => properties!.loadBalancingRules!.filter(ours))
    .map(({ properties: rule = {} }) => {
      const frontend = c.azure.state.get<Resource<{ publicIPAddress?: { id: string } }>>(
        rule.frontendIPConfiguration!.id!,
      )!.properties!;
      const ip = c.azure.state.get<PublicIpAddress>(frontend.publicIPAddress?.id ?? "");
      return `${ip?.properties?.ipAddress ?? frontend.privateIPAddress} ${
        rule.protocol!.toUpperCase()
      } ${rule.frontendPort}`;
    });
  const admitted = c.securityRules().filter(ours).flatMap(({ properties: rule = {} }) =>
    [rule.destinationAddressPrefix ?? [], rule.destinationAddressPrefixes!].flat().flatMap((to) =>
      [rule.sourceAddressPrefix ?? [], rule.sourceAddressPrefixes!].flat().flatMap((from) =>
        rule.destinationPortRanges!.map((port) => `${from} -> ${to} ${rule.protocol!.toUpperCase()} ${port}`)
      )
    )
  );
  return { balanced: balanced.sort(), admitted: admitted.sort() };
}

function assertPoolsAreFull(c: Cluster, config: ConfigInput): void {
  const expected = config.loadBalancerSku === "basic" || config.enableMultipleStandardLoadBalancers ? 2 : 4;
  for (const { properties } of c.balancers() as LoadBalancer[]) {
    for (const { name, properties: rule } of properties!.loadBalancingRules!) {
      const pool = properties!.backendAddressPools!.find(({ id }) => id === rule!.backendAddressPool!.id)!.properties!;
      const size = (pool.backendIPConfigurations ?? pool.loadBalancerBackendAddresses!).length;
      assertEquals(size, name === "theirs" ? 0 : expected, `the pool of ${name}`);
    }
  }
}

/** Faults may fail a call, but only ever with the package's own error. */
async function despiteFaults(calls: Promise<unknown>[]): Promise<void> {
  for (const result of await Promise.allSettled(calls)) {
    if (result.status === "rejected" && !(result.reason instanceof AzureError)) throw result.reason;
  }
}

/** Ends the faults, and gives a provider that remembers nothing. */
async function restart(c: Cluster): Promise<LoadBalancers> {
  c.azure.clearFaults();
  return (await c.another()).cloud.loadBalancers;
}

/** Ensures the Services that exist and deletes the others, checking each ensure against its plan and its repeat. */
async function converge(c: Cluster, lbs: LoadBalancers, shapes: (Shape | undefined)[], config: ConfigInput) {
  const expected = { balanced: [] as string[], admitted: [] as string[] };
  const live = [];
  // From the last to the first: the first Service's public IP can be replaced only once the others have left it.
  for (const [number, shape] of [...shapes.entries()].reverse()) {
    const wanted = shape && describe(number, shape);
    const plan = wanted && await lbs.plan(wanted.manifest, c.nodes).catch((error) => {
      if (!wanted.mayLackItsIp || !/has no public IP named|is not IPv4/.test(error.message)) throw error;
    });
    if (!wanted || !plan) {
      await lbs.delete(service(number));
      continue;
    }
    const writes = await c.writes(() => lbs.ensure(wanted.manifest, c.nodes));
    const planned = plan.changes.map(({ after, id }) => `${after ? "PUT" : "DELETE"} ${id.split("/").at(-1)}`);
    assertEquals(writes.sort(), planned.sort(), "as planned");
    assertEquals(c.azure.count(({ status }) => status === 400 || status === 412), 0);
    assertEquals(await c.writes(() => lbs.ensure(wanted.manifest, c.nodes)), [], "a second ensure makes no write");
    live.push(wanted);
  }
  // If the first Service has just left its public IP, the tags of the next one on it now take effect.
  for (const { manifest } of live.filter(({ mayLackItsIp }) => mayLackItsIp)) await lbs.ensure(manifest, c.nodes);
  const again = await restart(c);
  c.azure.resetCalls();
  for (
    const [index, { ingress }] of (await Promise.all(live.map(({ manifest }) => again.ensure(manifest, c.nodes))))
      .entries()
  ) {
    assertEquals(ingress.map(({ ip }) => ip.includes(":") ? "IPv6" : "IPv4"), live[index]!.families);
    const { balanced, admitted } = live[index]!.expected(ingress.map(({ ip }) => ip));
    expected.balanced.push(...balanced);
    expected.admitted.push(...admitted);
  }
  assertEquals(c.azure.calls.filter(({ kind }) => kind === "write"), [], "nor does one after a restart");
  assertEquals(traffic(c), { balanced: expected.balanced.sort(), admitted: expected.admitted.sort() });
  assertPoolsAreFull(c, config);
}

Deno.test("random Services, edits and faults converge, rest, and leave only other people's things behind", async () => {
  const property = fc.asyncProperty(
    configs,
    fc.boolean(),
    steps,
    faults,
    async (config, withBalancer, history, last) => {
      await using c = await inhabited(config, withBalancer);
      const before = snapshot(c, withBalancer);
      const shapes: (Shape | undefined)[] = Array(SERVICE_COUNT).fill(undefined);
      let lbs = c.lbs;
      for (const step of history) {
        const nodes = c.nodes.map((node, index) => step.notReady.some((one) => one === index) ? notReady(node) : node);
        inject(c.azure, step.fault);
        await despiteFaults(step.edits.map(([number, shape]) => {
          shapes[number] = shape;
          return shape ? lbs.ensure(describe(number, shape).manifest, nodes) : lbs.delete(service(number));
        }));
        c.azure.clearFaults();
        await c.clock.sleep(1000);
        if (step.fault.kind === "crash") lbs = await restart(c);
      }
      await converge(c, lbs, shapes, config);

      const deleteAll = () => shapes.map((_, number) => lbs.delete(service(number)));
      inject(c.azure, last);
      await despiteFaults(deleteAll());
      lbs = await restart(c);
      await Promise.all(deleteAll());
      assertEquals(snapshot(c, withBalancer), before);
    },
  );
  await fc.assert(property, RUNS);
});

Deno.test("a crash after any one call of a create, an edit or a delete is made good", async () => {
  const config: ConfigInput = { vmType: "vmss" };
  const shape = (more: Partial<Shape>): Shape => (
    {
      address: "own",
      families: ["IPv4"],
      ports: ["TCP/80"],
      ranges: [],
      sharesRules: true,
      isLocal: false,
      extras: [],
      ...more,
    }
  );
  const first = shape({ extras: ["dns"] });
  const moved = shape({ address: "other group", extras: ["dns"] });
  for (
    const [from, to] of [[undefined, first], [first, moved], [first, shape({ address: "internal" })], [
      first,
      undefined,
    ]]
  ) {
    let count = 0;
    for (let hasCrashed = true; hasCrashed; count++) {
      await using c = await cluster(config, ["a"]);
      c.azure.addResourceGroup("ips");
      const before = snapshot(c, false);
      const reach = (lbs: LoadBalancers, goal: Shape | undefined) =>
        goal ? lbs.ensure(describe(0, goal).manifest, c.nodes) : lbs.delete(service(0));
      if (from) await reach(c.lbs, from);
      crashAfter(c.azure, count);
      hasCrashed = await reach(c.lbs, to).then(() => false, () => true);

      const lbs = await restart(c);
      const addresses = (await reach(lbs, to))?.ingress.map(({ ip }) => ip) ?? [];
      assertEquals(traffic(c), describe(0, to ?? first).expected(addresses), `after a crash at call ${count}`);
      assert(c.ips().length <= 1 && c.balancers().length <= 1);
      assertEquals(await c.writes(() => reach(lbs, to)), []);
      await lbs.delete(service(0));
      assertEquals(snapshot(c, false), before);
    }
    assertGreater(count, 10);
  }
});
