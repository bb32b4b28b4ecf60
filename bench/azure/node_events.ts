/** The cost of one node event in a small cluster and in a very large one. */
import { createCloud, type Node } from "@kube-ts/azure-cloud";

const SIZES = [500, 50_000];
const EVENTS = 100_000;
const ROUNDS = 7;

/** As the JSON of a watch event. Every tenth node is in a group of its own pool. */
function nodeJson(index: number, zone: number): string {
  const labels = {
    "topology.kubernetes.io/zone": `eastus-${zone % 3 + 1}`,
    "kubernetes.azure.com/resource-group": index % 10 === 0 ? `group-${index % 70}` : undefined,
  };
  return JSON.stringify({
    metadata: { name: `node-${index}`, labels },
    status: { conditions: [{ type: "Ready", status: "True" }] },
  });
}

/** Nanoseconds per event: eight relabels, a deletion and an addition in every ten, each followed by two queries. */
async function measure(size: number): Promise<number> {
  await using cloud = await createCloud({ config: { resourceGroup: "rg", location: "eastus" } });
  const { nodes } = cloud;
  nodes.replace(Array.from({ length: size }, (_, index) => JSON.parse(nodeJson(index, index))));
  const events: Node[] = Array.from(
    { length: EVENTS },
    (_, n) => JSON.parse(nodeJson((n - Number(n % 10 === 9)) * 7919 % size, n)),
  );
  (globalThis as { gc?: () => void }).gc?.();
  let answers = 0;
  const start = performance.now();
  for (const [n, node] of events.entries()) {
    const name = node.metadata!.name!;
    if (n % 10 === 8) nodes.delete(name);
    else nodes.set(node);
    answers += nodes.resourceGroupOf(name).length + Number(nodes.isExcludedFromLoadBalancers(name));
  }
  const elapsed = performance.now() - start;
  if (nodes.names().size !== size || nodes.activeZones().size !== 3 || answers === 0) {
    throw new Error("The cache is wrong");
  }
  return elapsed * 1e6 / EVENTS;
}

const times = SIZES.map(() => [] as number[]);
for (let round = 0; round < ROUNDS; round++) {
  for (const [index, size] of SIZES.entries()) times[index]!.push(await measure(size));
}
const medians = times.map((values) => values.sort((a, b) => a - b)[ROUNDS >> 1]!);
console.log("| Nodes | Per node event (ns) | Against 500 nodes |\n| ---: | ---: | ---: |");
for (const [index, size] of SIZES.entries()) {
  console.log(
    `| ${size.toLocaleString("en")} | ${medians[index]!.toFixed(0)} | ${(medians[index]! / medians[0]!).toFixed(2)} |`,
  );
}
