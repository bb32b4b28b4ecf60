/** Reads each published sample of the Instance Metadata Service, byte for byte, over loopback HTTP. */
import { assertEquals, assertRejects } from "#assert";
import { ImdsClient, ImdsError } from "@kube-ts/azure-imds";
import { ImdsSimulator, VirtualClock } from "@kube-ts/azure-imds/testing";
import { unsignedEnvelope } from "../../packages/azure-imds/simulator/attested.ts";

const SAMPLES = new URL("../../../shared/azure/imds/", import.meta.url);
const sample = (name: string) => Deno.readTextFileSync(new URL(name, SAMPLES));

type Check = (body: string, simulator: ImdsSimulator, imds: ImdsClient) => Promise<void>;

const CHECKS: Record<string, Check> = {
  async "instance-vm-2018.json"(body, simulator, imds) {
    simulator.inject({ body });
    const { compute, network, primaryInterface } = await imds.getInstance();
    assertEquals(compute, { ...JSON.parse(body).compute, tags: {} });
    assertEquals(network.interface, [primaryInterface!]);
    assertEquals(primaryInterface?.ipv4, JSON.parse(body).network.interface[0].ipv4);
    assertEquals([primaryInterface?.macAddress, primaryInterface?.ipv6], ["000D3A3382E8", {
      ipAddress: [],
      subnet: [],
    }]);
    assertEquals(simulator.requests.length, 1, "it has a public address, so the load balancer is not asked");
  },

  async "instance-spec-2021-12-13.json"(body, simulator, imds) {
    simulator.inject({ body });
    const compute = await imds.getCompute();
    assertEquals(compute, { ...JSON.parse(body).compute, tags: { baz: "bash", foo: "bar" } });
    assertEquals([compute.priority, new TextDecoder().decode(await imds.getUserData())], ["Spot", "foobar"]);
    await assertRejects(() => imds.getInstance(), ImdsError, 'no "network" section');
  },

  async "network-dual-stack.json"(body, simulator, imds) {
    simulator.network = JSON.parse(body);
    simulator.inject({ path: "/metadata/loadbalancer", body: sample("loadbalancer-bracketed-ipv6.json") });
    const { primaryInterface } = await imds.getInstance();
    assertEquals(primaryInterface?.ipv4.ipAddress, [{
      privateIpAddress: "10.224.0.4",
      publicIpAddress: "203.0.113.10",
    }]);
    assertEquals(primaryInterface?.ipv6.ipAddress, [{ privateIpAddress: "fd00::4", publicIpAddress: "2001:db8::10" }]);
  },

  async "loadbalancer-bracketed-ipv6.json"(body, simulator, imds) {
    simulator.inject({ body });
    assertEquals(await imds.getLoadBalancer(), JSON.parse(body.replace(/"\[(.*?)\]"/g, '"$1"')).loadbalancer);
  },

  async "loadbalancer-floating-ip.json"(body, simulator, imds) {
    simulator.inject({ body });
    assertEquals(await imds.getLoadBalancer(), JSON.parse(body.replaceAll("Tcp", "tcp")).loadbalancer);
  },

  async "loadbalancer-spec.json"(body, simulator, imds) {
    simulator.inject({ body });
    assertEquals(await imds.getLoadBalancer(), JSON.parse(body.replace("frotend", "frontend")).loadbalancer);
    simulator.network = { interface: [{ ipv4: { ipAddress: [{ privateIpAddress: "10.1.0.4" }] } }] };
    const { primaryInterface } = await imds.getInstance();
    assertEquals(primaryInterface?.ipv4.ipAddress[0]?.publicIpAddress, "", "a rule's frontend is not the VM's address");
  },

  async "scheduledevents-live-migration.json"(body, simulator, imds) {
    const replies = JSON.parse(body);
    for (const reply of replies) {
      simulator.inject({ body: reply, times: 2 });
    }
    const changes = [];
    for await (const change of imds.watchScheduledEvents({ vmName: "WestNO_1" })) {
      if (changes.push(change) === 3) {
        break;
      }
    }
    const [scheduled, started] = [replies[1].Events[0], replies[2].Events[0]];
    assertEquals(changes, [{ type: "new", event: scheduled }, { type: "changed", event: started }, {
      type: "finished",
      event: started,
    }]);
  },

  async "identity-token.json"(body, simulator, imds) {
    simulator.inject({ body });
    const { token, expiresOnTimestamp } = await imds.getToken(JSON.parse(body).resource);
    assertEquals([token, expiresOnTimestamp], ["REDACTED", 1_506_484_173_000]);
    await imds.getToken(JSON.parse(body).resource);
    assertEquals(simulator.requests.length, 2, "it expired long ago, so it is not cached");
  },

  async "attested-payload.json"(body, simulator, imds) {
    simulator.inject({ body: { encoding: "pkcs7", signature: unsignedEnvelope(JSON.parse(body)) } });
    const { verified, unverifiedClaims } = await imds.getAttestedDocument();
    assertEquals([verified, unverifiedClaims], [false, JSON.parse(body)]);
  },

  async "error-api-version.json"(body, simulator, imds) {
    const own = await simulator.fetch(`${simulator.url}/metadata/instance`, { headers: { metadata: "true" } });
    assertEquals((await own.json())["newest-versions"], JSON.parse(body)["newest-versions"]);
    simulator.inject({ status: 400, body });
    await imds.getCompute();
    assertEquals(simulator.requests.at(-1)?.query["api-version"], "2024-07-17");
  },
};

for (const [name, check] of Object.entries(CHECKS)) {
  Deno.test(`IMDS sample ${name}`, async () => {
    await using simulator = new ImdsSimulator();
    const imds = new ImdsClient({ endpoint: (await simulator.listen()).url, clock: new VirtualClock() });
    await check(sample(name), simulator, imds);
  });
}

Deno.test("every IMDS sample has a check", () => {
  const names = [...Deno.readDirSync(SAMPLES)].map(({ name }) => name).filter((name) => name.endsWith(".json"));
  assertEquals(names.sort(), Object.keys(CHECKS).sort());
});
