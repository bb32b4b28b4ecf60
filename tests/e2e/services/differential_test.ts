/** Sends the same seeded random requests about Services to this server and to a real kube-apiserver. */
import { assertEquals, assertGreater } from "#assert";
import { createHandler, ServiceRegistry } from "@kube-ts/service-storage";
import { call, type Send } from "../../../packages/service-storage/testdata/run_cases.ts";
import { ApiServer } from "../support/control_plane.ts";
import { differences, essence } from "./essence.ts";
import { type Json, type Operation, randomOperation, staticValues } from "./operations.ts";

const FIRST = Number(Deno.env.get("DIFFERENTIAL_SEED") ?? 0) * 40;
/** Scenarios leave their Services behind, and there are static values for this many. */
const SCENARIOS = 40;
const STEPS = 25;
const NODE_PORTS = "20000-32767";

/** The values that a server may have chosen for a Service. */
function allocatedValues({ metadata, spec }: Json): unknown[] {
  const nodePorts = (spec.ports ?? []).map((port: Json) => port.nodePort);
  return [metadata.uid, ...spec.clusterIPs ?? [], ...nodePorts, spec.healthCheckNodePort];
}

async function step(send: Send, scenario: number, seed: number) {
  const inNamespace = (operation: Operation) =>
    call(send, { ...operation, path: `/api/v1/namespaces/$CASE/${operation.path}` }, `s${scenario}`);
  const { items }: Json = (await inNamespace({ method: "GET", path: "services" })).body;
  const statics = staticValues(scenario);
  const state = Object.fromEntries(items.map((item: Json) => [item.metadata.name, item]));
  const operation = randomOperation(seed, statics, state);
  const reply = await inNamespace(operation);

  const sent = JSON.stringify(operation.body ?? "").toLowerCase();
  const named = Object.values(statics).flat().filter((value) => sent.includes(String(value)));
  const known = items.flatMap(allocatedValues);
  // A value that the server chose becomes its place among those known before, which is -1 for a new one.
  const mask = (value: Json) => value === "None" || named.includes(value) ? value : `#${known.indexOf(value)}`;
  const story = `${JSON.stringify(operation)}\n  before: ${JSON.stringify(items)}`;
  return { reply, essence: essence(reply, mask), story };
}

for (const ranges of ["10.96.0.0/16,fd00:96::/108", "fd00:96::/108"]) {
  Deno.test(`random requests get kube-apiserver's replies with ${ranges}`, async () => {
    await using real = await ApiServer.start({ ranges, flags: [`--service-node-port-range=${NODE_PORTS}`] });
    await using registry = new ServiceRegistry({ clusterIPRange: ranges, nodePortRange: NODE_PORTS });
    const handler = createHandler(registry, { logger: console });
    const failures: string[] = [];
    let successes = 0;
    for (let scenario = FIRST; scenario < FIRST + SCENARIOS; scenario++) {
      for (let index = 0; index < STEPS; index++) {
        const seed = scenario * 1000 + index + ranges.length * 1e8;
        const theirs = await step((path, init) => real.fetch(path, init), scenario, seed);
        const ours = await step((path, init) => handler(new Request(`http://localhost${path}`, init)), scenario, seed);
        // kube-apiserver stores such a value without holding it. From here on the two rightly differ.
        if (ours.reply.warnings.includes("ExternalName Service holds no")) {
          break;
        }
        const found = differences(ours.essence, theirs.essence);
        if (found.length > 0) {
          const warnings = `warnings: ${ours.reply.warnings} | ${theirs.reply.warnings}`;
          failures.push([`scenario ${scenario} step ${index}:`, ...found, warnings, theirs.story].join("\n  "));
          break;
        }
        if (ours.reply.status < 300) {
          successes++;
        }
      }
    }
    assertEquals(failures.length, 0, failures.join("\n\n"));
    assertGreater(successes, SCENARIOS * STEPS / 4);
  });
}
