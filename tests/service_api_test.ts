/** examples/service_api, as separate processes that have only the permissions in its README. */
import { assert, assertEquals, assertFalse, assertRejects, assertStringIncludes } from "#assert";
import type { Service } from "@kube-ts/service-storage";
import { ExampleExited, type RunningExample, startExample, temporaryFolder } from "./example_process.ts";

const TOKEN = "a-token-for-these-tests";
const SERVICES = "/api/v1/namespaces/default/services";
const PORTS = Array.from({ length: 20 }, (_, index) => 31000 + index);

function start(folder: string, env: Record<string, string>): Promise<RunningExample> {
  return startExample("service_api", {
    env: { KV_PATH: `${folder}/services.kv`, ...env },
    replace: { "=data": `=${folder}` },
  });
}

function send({ url }: RunningExample, method: string, path: string, body?: object): Promise<Response> {
  const headers = { authorization: `Bearer ${TOKEN}`, "content-type": "application/json" };
  return fetch(url + SERVICES + path, { method, headers, body: body ? JSON.stringify(body) : null });
}

async function call<T = Service>(...request: Parameters<typeof send>): Promise<{ status: number; body: T }> {
  const response = await send(...request);
  return { status: response.status, body: await response.json() };
}

const create = (instance: RunningExample, name: string, nodePort?: number) =>
  call(instance, "POST", "", { metadata: { name }, spec: { type: "NodePort", ports: [{ port: 80, nodePort }] } });

Deno.test("the Service API refuses to start without a usable token, and makes no database", async () => {
  using folder = temporaryFolder();
  for (const env of [{}, { API_TOKEN: "hunter2" }, { API_TOKEN: "hunter2 with some spaces" }]) {
    const error = await assertRejects(
      async () => await (await start(folder.path, env)).kill(),
      ExampleExited,
      "API_TOKEN",
    );
    assertEquals(error.code, 1);
    assertFalse(error.message.includes("hunter2"));
  }
  assertEquals([...Deno.readDirSync(folder.path)], []);
});

Deno.test("two instances of the Service API share one database", async (t) => {
  using folder = temporaryFolder();
  const env = { API_TOKEN: `${TOKEN}\r\n`, CLUSTER_IP_RANGE: "10.7.0.0/27", NODE_PORT_RANGE: "31000-31019" };
  await using one = await start(folder.path, env);
  await using two = await start(folder.path, env);
  const list = async (instance: RunningExample) => (await call<{ items: Service[] }>(instance, "GET", "")).body.items;

  await t.step("only the health paths answer without the token", async () => {
    const statusOf = async (path: string, init?: RequestInit) => {
      const response = await fetch(one.url + path, init);
      await response.body?.cancel();
      return response.status;
    };
    for (const path of [SERVICES, "/api", "/metrics"]) {
      assertEquals(await statusOf(path), 401);
    }
    assertEquals(await statusOf(SERVICES, { method: "DELETE", headers: { authorization: `Bearer ${TOKEN}x` } }), 401);
    assertEquals(await statusOf("/readyz"), 200);
  });

  await t.step("what one writes, the other reads and reports to its watchers", async () => {
    const watch = await send(two, "GET", "?watch=true&timeoutSeconds=30");
    const { status, body } = await create(one, "web");
    assertEquals(status, 201);
    assertEquals((await call(two, "GET", "/web")).body, body);
    let events = "";
    for await (const text of watch.body!.pipeThrough(new TextDecoderStream())) {
      events += text;
      if (events.includes("\n")) {
        break;
      }
    }
    assertEquals(JSON.parse(events), { type: "ADDED", object: body });
    assertEquals((await call(two, "DELETE", "/web")).status, 200);
    assertEquals((await call(one, "GET", "/web")).status, 404);
  });

  await t.step("of two that ask for one port at once, one gets it", async () => {
    const replies = await Promise.all([create(one, "left", PORTS[0]), create(two, "right", PORTS[0])]);
    assertEquals(replies.map(({ status }) => status).sort(), [201, 422]);
  });

  await t.step("racing to fill the range, they hand out each port and address once", async () => {
    await Promise.all(PORTS.map((port) => create(port % 2 ? one : two, `web-${port}`)));
    const services = await list(one);
    assertEquals(services.map(({ spec }) => spec.ports?.[0]?.nodePort).sort(), PORTS);
    assertEquals(new Set(services.map(({ spec }) => spec.clusterIP)).size, PORTS.length);
    assert(services.every(({ spec }) => spec.clusterIP?.startsWith("10.7.0.")));
    assertStringIncludes(JSON.stringify((await create(two, "extra")).body), "full");
  });

  await t.step("a new instance carries on after both are killed", async () => {
    const before = await list(two);
    const [{ metadata, spec }] = before as [Service];
    for (const instance of [one, two]) {
      assertFalse((await instance.kill()).includes(TOKEN));
    }
    await using three = await start(folder.path, env);
    assertEquals(await list(three), before);
    await call(three, "DELETE", `/${metadata.name}`);
    assertEquals((await create(three, "extra")).body.spec.ports?.[0]?.nodePort, spec.ports?.[0]?.nodePort);
  });

  await t.step("an instance whose range leaves out stored addresses refuses to start", async () => {
    const startElsewhere = async () => (await start(folder.path, { ...env, CLUSTER_IP_RANGE: "10.8.0.0/24" })).kill();
    await assertRejects(startElsewhere, ExampleExited, "10.7.0.0/27");
  });
});
