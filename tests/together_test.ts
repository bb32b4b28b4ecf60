/** The four packages together: the demo's steps on each local store, and what happens when a part of it fails. */
import { assert, assertEquals, assertNotEquals, assertRejects, assertStringIncludes } from "#assert";
import { AzureError } from "@kube-ts/azure-cloud";
import { RESOURCE_TYPES } from "@kube-ts/azure-cloud/testing";
import { isNotFound, memoryStore, type Store } from "@kube-ts/service-storage";
import { openKvStore } from "@kube-ts/service-storage/kv";
import { openSqliteStore } from "@kube-ts/service-storage/sqlite";
import { type Cluster, startCluster } from "../examples/demo/cluster.ts";
import { allocationsOf, NOTHING } from "../examples/demo/allocations.ts";
import { runSteps } from "../examples/demo/main.ts";
import { reconcileService, registerNode } from "../examples/demo/reconcile.ts";
import * as demo from "../examples/demo/steps.ts";
import { NODE_NAME, POD, type Simulators, startSimulators } from "../examples/demo/simulators.ts";
import { temporaryFolder } from "./example_process.ts";

const STORES: Record<string, (folder: string) => Store | Promise<Store>> = {
  memory: () => memoryStore(),
  SQLite: (folder) => openSqliteStore(`${folder}/services.db`),
  "Deno KV": (folder) => openKvStore(`${folder}/services.kv`),
};

async function play(simulators: Simulators, cluster: Cluster, ...steps: demo.Step[]): Promise<void> {
  for (const step of steps) {
    await step.run(simulators, cluster);
  }
}

for (const [name, open] of Object.entries(STORES)) {
  Deno.test(`a LoadBalancer Service lives and leaves nothing behind, on ${name}`, async (t) => {
    using folder = temporaryFolder();
    await using simulators = await startSimulators();
    await using cluster = await startCluster(simulators, await open(folder.path));
    for (const step of demo.STEPS) {
      if (!await t.step(step.title, () => play(simulators, cluster, step))) {
        return;
      }
    }
    assertEquals(await allocationsOf(simulators, cluster), NOTHING);
    assertEquals(simulators.azure.count({ kind: "token" }), 0, "a token came from Entra ID");
    assertEquals(simulators.imds.requests.filter(({ path }) => path.endsWith("/token")).length, 1);
  });
}

Deno.test("the Node holds what the metadata service says, even where Resource Manager differs", async () => {
  await using simulators = await startSimulators();
  await using cluster = await startCluster(simulators);
  Object.assign(simulators.imds.compute!, { vmSize: "Standard_E8s_v5", zone: "3" });
  const { metadata } = await registerNode(cluster, NODE_NAME);
  assertEquals(Object.values(metadata!.labels!), ["Standard_E8s_v5", "eastus-3"]);
});

Deno.test("after a restart the Service keeps its addresses, and Azure is not written to", async () => {
  using folder = temporaryFolder();
  await using simulators = await startSimulators();
  let before;
  {
    await using cluster = await startCluster(simulators, await STORES.SQLite!(folder.path));
    await play(simulators, cluster, demo.describeNode, demo.createService, demo.giveAddress);
    before = await cluster.services.get("web");
  }
  simulators.azure.resetCalls();
  await using cluster = await startCluster(simulators, await STORES.SQLite!(folder.path));
  await play(simulators, cluster, demo.describeNode);
  await reconcileService(cluster, "web");
  assertEquals(await cluster.services.get("web"), before);
  assertEquals(simulators.azure.count({ kind: "write" }), 0);
  await play(simulators, cluster, demo.reachPod, demo.deleteService);
});

Deno.test("while Azure refuses a deletion, the Service stays and keeps its claims", async () => {
  await using simulators = await startSimulators();
  await using cluster = await startCluster(simulators);
  await play(simulators, cluster, demo.describeNode, demo.createService, demo.giveAddress);
  simulators.azure.inject({ match: { method: "DELETE", type: RESOURCE_TYPES.publicIp }, status: 403, times: Infinity });
  await cluster.services.delete("web");
  await assertRejects(() => reconcileService(cluster, "web"), AzureError);
  const { claims, publicIPs } = await allocationsOf(simulators, cluster);
  assertEquals([claims, publicIPs.length], [2, 1]);

  simulators.azure.clearFaults();
  await reconcileService(cluster, "web");
  assert(isNotFound(await assertRejects(() => cluster.services.get("web"))));
  assertEquals(await allocationsOf(simulators, cluster), NOTHING);
});

Deno.test("a Service whose load balancer was refused has no address, and its deletion frees the public IP", async () => {
  await using simulators = await startSimulators();
  await using cluster = await startCluster(simulators);
  await play(simulators, cluster, demo.describeNode, demo.createService);
  simulators.azure.inject({
    match: { method: "PUT", type: RESOURCE_TYPES.loadBalancer },
    status: 400,
    times: Infinity,
  });
  await assertRejects(() => reconcileService(cluster, "web"), AzureError);
  assertEquals((await cluster.services.get("web")).status?.loadBalancer, {});
  assertEquals((await allocationsOf(simulators, cluster)).publicIPs.length, 1);
  await play(simulators, cluster, demo.deleteService);
});

Deno.test("deleting one of two Services leaves the other's address and rule", async () => {
  await using simulators = await startSimulators();
  await using cluster = await startCluster(simulators);
  await play(simulators, cluster, demo.describeNode, demo.createService);
  await cluster.services.create({ metadata: { name: "db" }, spec: { type: "LoadBalancer", ports: [{ port: 5432 }] } });
  const [web, db] = await Promise.all(["web", "db"].map(async (name) => {
    await reconcileService(cluster, name);
    return (await cluster.services.get(name)).status?.loadBalancer?.ingress?.[0]?.ip;
  }));
  assertNotEquals(web, db);
  await cluster.services.delete("web");
  await reconcileService(cluster, "web");
  assertEquals(await allocationsOf(simulators, cluster), {
    claims: 2,
    publicIPs: [db],
    loadBalancers: [[simulators.nodeIP]],
    openPorts: ["5432"],
  });
});

Deno.test("the demo stops with 1 at a step that does not hold", async () => {
  await using simulators = await startSimulators();
  await using cluster = await startCluster(simulators);
  simulators.kubelet.pods = [{ name: POD.name, ip: "192.0.2.11" }];
  const printed: string[] = [];
  assertEquals(await runSteps(simulators, cluster, (text) => printed.push(text)), 1);
  assertStringIncludes(printed.at(-1)!, "Step 4 did not hold: The Service API answered 503");
  assertEquals(simulators.network.dialled, [`${simulators.nodeIP}:10250`]);
});

Deno.test("deno task demo says what is simulated, and exits 0", async () => {
  const { code, stdout, stderr } = await new Deno.Command(Deno.execPath(), {
    args: ["task", "--quiet", "demo"],
    cwd: new URL("..", import.meta.url),
  }).output();
  assertEquals([code, new TextDecoder().decode(stderr)], [0, ""]);
  for (const text of ["Simulated:", ...demo.STEPS.map(({ title }) => title), "steps held"]) {
    assertStringIncludes(new TextDecoder().decode(stdout), text);
  }
});
