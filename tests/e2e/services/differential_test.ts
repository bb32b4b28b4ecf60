/** Sends the same seeded random requests to this server and to a real kube-apiserver, and compares the replies. */
import { assertEquals, assertGreater } from "#assert";
import { createHandler, ServiceRegistry } from "@kube-ts/service-storage";
import { ApiServer } from "../support/control_plane.ts";
import { type Json, type Operation, randomOperation, staticValues } from "./operations.ts";

const FIRST = Number(Deno.env.get("DIFFERENTIAL_SEED") ?? 0) * 40;
/** Scenarios leave their Services behind, and there are static values for this many. */
const SCENARIOS = 40;
const STEPS = 25;
const NODE_PORTS = "20000-32767";

type Send = (path: string, init: RequestInit & { headers: Record<string, string> }) => Promise<Response>;

/** Keeps what must agree. A value that the server chose becomes its place among those known before, or else "new". */
function essence(body: Json, known: unknown[], statics: unknown[]): Json {
  if (body.kind === "Status") {
    const causes = (body.details?.causes ?? []).map((cause: Json) => `${cause.field ?? ""} ${cause.reason ?? ""}`);
    return { reason: body.reason, causes: [...new Set(causes)].sort() };
  }
  if (body.kind === "Table") {
    return body.rows.map((
      { cells: [name, type, , external, ports, , selector] }: Json,
    ) => [name, type, external, ports.replace(/:\d+/g, ":N"), selector]);
  }
  if (body.items) return body.items.map((item: Json) => item.metadata.name);
  const chosen = (value: Json) =>
    value === "None" || statics.includes(value) ? value : known.includes(value) ? `#${known.indexOf(value)}` : "new";
  return JSON.parse(JSON.stringify(body), (key, value) => {
    if (["time", "creationTimestamp", "deletionTimestamp"].includes(key)) return "time";
    if (key === "managedFields") {
      return Object.fromEntries(value.map((e: Json) => [`${e.manager} ${e.operation} ${e.subresource}`, e]));
    }
    if (key === "clusterIPs") return value.map(chosen);
    return ["clusterIP", "nodePort", "healthCheckNodePort", "uid"].includes(key)
      ? chosen(value)
      : key === "resourceVersion"
      ? "rv"
      : value;
  });
}

async function step(send: Send, scenario: number, seed: number) {
  const call = async ({ method, path, headers, body }: Operation) => {
    const init = {
      method,
      headers: { "content-type": "application/json", "user-agent": "test", ...headers },
      body: body ? JSON.stringify(body) : null,
    };
    const response = await send(`/api/v1/namespaces/s${scenario}/${path}`, init);
    return { status: response.status, warnings: response.headers.get("warning") ?? "", body: await response.json() };
  };
  const { items } = (await call({ method: "GET", path: "services" })).body;
  const known = items.flatMap(({ metadata, spec }: Json) => [
    metadata.uid,
    ...spec.clusterIPs ?? [],
    ...(spec.ports ?? []).map((port: Json) => port.nodePort),
    spec.healthCheckNodePort,
  ]);
  const statics = staticValues(scenario);
  const operation = randomOperation(
    seed,
    statics,
    Object.fromEntries(items.map((item: Json) => [item.metadata.name, item])),
  );
  const { status, body, warnings } = await call(operation);
  const sent = JSON.stringify(operation.body ?? "").toLowerCase();
  const named = Object.values(statics).flat().filter((value) => sent.includes(String(value)));
  const reply = { status, body: essence(body, known, named) };
  return {
    reply,
    warnings,
    story: `${JSON.stringify(operation)}\n  said: ${body.message}\n  before: ${JSON.stringify(items)}`,
  };
}

for (const ranges of ["10.96.0.0/16,fd00:96::/108", "fd00:96::/108"]) {
  Deno.test(`random requests get kube-apiserver's replies with ${ranges}`, async () => {
    await using real = await ApiServer.start({ ranges, flags: [`--service-node-port-range=${NODE_PORTS}`] });
    await using registry = new ServiceRegistry({ clusterIPRange: ranges, nodePortRange: NODE_PORTS });
    const handler = createHandler(registry, { logger: console });
    const differences: string[] = [];
    let successes = 0;
    for (let scenario = FIRST; scenario < FIRST + SCENARIOS; scenario++) {
      for (let index = 0; index < STEPS; index++) {
        const seed = scenario * 1000 + index + ranges.length * 1e8;
        const theirs = await step((path, init) => real.fetch(path, init), scenario, seed);
        const ours = await step((path, init) => handler(new Request(`http://localhost${path}`, init)), scenario, seed);
        // kube-apiserver stores such a value without holding it. From here on the two rightly differ.
        if (ours.warnings.includes("ExternalName Service holds no")) break;
        try {
          assertEquals(ours.reply, theirs.reply);
        } catch (error) {
          differences.push(
            `scenario ${scenario} step ${index}: ${theirs.story}\n  ours: ${ours.story.split("\n")[1]}\n${error}`,
          );
          break;
        }
        if (ours.reply.status < 300) successes++;
      }
    }
    assertEquals(differences.length, 0, differences.join("\n\n"));
    assertGreater(successes, SCENARIOS * STEPS / 4);
  });
}
