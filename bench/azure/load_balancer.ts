/** Counts the ARM calls that ensuring Services takes on 1,000 nodes. Azure is simulated, in process. */
import { type Cloud, type ConfigInput, createCloud, type Node, type Service } from "../../packages/azure-cloud/mod.ts";
import { AzureSimulator } from "../../packages/azure-cloud/testing.ts";
import { VirtualClock } from "../../packages/azure-imds/testing.ts";

const NODES = 1000;
const PAGE_SIZE = 100;

type Layout = "10 scale sets" | "plain VMs" | "10 scale sets, nodeIP";
type Arrival = "at once" | "one by one" | "at once, on 2 replicas";

const CONFIGS: Record<Layout, ConfigInput> = {
  "10 scale sets": { vmType: "vmss" },
  "plain VMs": { vmType: "standard" },
  "10 scale sets, nodeIP": { vmType: "vmss", loadBalancerBackendPoolConfigurationType: "nodeIP" },
};

function addNodes(azure: AzureSimulator, layout: Layout): Node[] {
  const machines = layout === "plain VMs"
    ? Array.from(
      { length: NODES },
      (_, index) => azure.addVirtualMachine({ name: `vm-${index}`, availabilitySet: "as" }),
    )
    : Array.from({ length: 10 }, (_, index) => azure.addScaleSet({ name: `pool${index}`, capacity: NODES / 10 }))
      .flat();
  return machines.map(({ name, providerID }, index) => ({
    metadata: { name },
    spec: { providerID },
    status: {
      conditions: [{ type: "Ready", status: "True" }],
      addresses: [{ type: "InternalIP", address: `10.224.${(index + 4) >> 8}.${(index + 4) & 255}` }],
    },
  }));
}

/** Fails unless every Service has its rules and every node is in the pool. */
function check(azure: AzureSimulator, services: number): void {
  type Lists = Record<string, { properties: Record<string, unknown[] | undefined> }[]>;
  const read = (type: string, name: string) =>
    azure.get(azure.id(`Microsoft.Network/${type}`, name))!.properties as Lists;
  const { loadBalancingRules, backendAddressPools } = read("loadBalancers", "kubernetes");
  const pool = backendAddressPools![0]!.properties;
  const opened = read("networkSecurityGroups", "k8s-nsg").securityRules!
    .flatMap(({ properties }) => properties.destinationAddressPrefix ?? properties.destinationAddressPrefixes);
  const found = [
    loadBalancingRules!.length,
    new Set(opened).size,
    (pool.backendIPConfigurations ?? pool.loadBalancerBackendAddresses)!.length,
  ];
  if (found.join() !== [services, services, NODES].join()) {
    throw new Error(`An update was lost: found ${found}`);
  }
}

async function measure(layout: Layout, count: number, arrival: Arrival): Promise<(string | number)[]> {
  const clock = new VirtualClock();
  const azure = new AzureSimulator({ clock });
  azure.pageSize = PAGE_SIZE;
  azure.addNetwork();
  const nodes = addNodes(azure, layout);
  const options = { config: azure.config(CONFIGS[layout]), fetch: azure.fetch, clock, random: () => 0.5 };
  const clouds: Cloud[] = [await createCloud(options)];
  if (arrival === "at once, on 2 replicas") {
    clouds.push(await createCloud(options));
  }
  const services = Array.from({ length: count }, (_, index): Service => ({
    metadata: { namespace: "default", name: `svc-${index}`, uid: crypto.randomUUID() },
    spec: { ports: [{ port: 80, nodePort: 30000 + index }] },
  }));
  const ensure = (service: Service, index: number) =>
    clouds[index % clouds.length]!.loadBalancers.ensure(service, nodes);

  azure.resetCalls();
  if (arrival !== "one by one") {
    await Promise.all(services.map(ensure));
  } else {
    for (const service of services) {
      await ensure(service, 0);
    }
  }
  check(azure, count);
  const writes = (pattern: RegExp) => azure.count(({ kind, type }) => kind === "write" && pattern.test(type));
  const isOnePass = arrival === "at once" && layout !== "10 scale sets, nodeIP";
  if (isOnePass && writes(/loadBalancers/) !== 1) {
    throw new Error("The load balancer was written more than once");
  }
  const first = [
    azure.count({ kind: "read" }),
    writes(/publicIPAddresses/),
    writes(/loadBalancers/),
    writes(/networkSecurityGroups/),
    writes(/Compute|networkInterfaces/),
    azure.count({ status: 412 }),
  ];

  azure.resetCalls();
  await Promise.all(services.map(ensure));
  if (azure.count({ kind: "write" }) > 0) {
    throw new Error("Ensuring the Services again made a write");
  }
  const again = `${azure.count({ kind: "read" })} / ${azure.count({ kind: "write" })}`;
  await Promise.all(clouds.map((cloud) => cloud.close()));
  return [layout, count, arrival, ...first, again];
}

const row = (cells: (string | number)[]) => console.log(`| ${cells.join(" | ")} |`);
const HEADINGS = [
  ...["1,000 nodes as", "Services", "Arriving", "Reads", "Public IP writes", "Load balancer writes"],
  ...["Security group writes", "Machine writes", "412s", "Ensured again: reads / writes"],
];
row(HEADINGS);
row(HEADINGS.map(() => "---"));
for (const layout of Object.keys(CONFIGS) as Layout[]) {
  for (const count of [1, 20, 200]) {
    row(await measure(layout, count, "at once"));
  }
}
row(await measure("10 scale sets", 20, "one by one"));
row(await measure("10 scale sets", 200, "one by one"));
row(await measure("10 scale sets", 200, "at once, on 2 replicas"));
