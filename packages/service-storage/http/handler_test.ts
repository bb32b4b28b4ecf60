import { assert, assertEquals, assertMatch, assertStringIncludes } from "#assert";
import { memoryStore, type RequestAttributes, ServiceRegistry, tokenAuthenticator } from "../mod.ts";
import { server, service, SERVICES, take } from "../testdata/fixtures.ts";

Deno.test("writes answer 201 or 200, as JSON, YAML or a table", async () => {
  const { send } = server();
  assertEquals((await send("PUT", `${SERVICES}/web`, service("web"))).status, 201);
  assertEquals((await send("PUT", `${SERVICES}/web`, service("web"))).status, 200);
  assertEquals((await send("PUT", `${SERVICES}/other`, service("web"))).status, 400);
  const get = (accept: string) => send("GET", SERVICES, undefined, { accept });
  assertMatch(await (await get("application/yaml")).text(), /^kind: ServiceList\n/);
  assertEquals((await (await get("application/json;as=Table;v=v1;g=meta.k8s.io")).json()).rows.length, 1);
  assertEquals((await get("application/vnd.kubernetes.protobuf")).status, 406);
  assertEquals((await get("application/vnd.kubernetes.protobuf, */*")).status, 200);
  assertEquals((await send("POST", "/api/v1/services", service("x"))).status, 405);
  assertEquals((await send("DELETE", "/api/v1/services")).status, 405);
  assertEquals((await send("GET", "/api/v1/pods")).status, 404);
});

Deno.test("fieldValidation covers unknown and repeated fields, and a warning stays one line of text", async () => {
  const { send } = server();
  const body = '{"metadata":{"generateName":"a","generateName":"b"},"spec":{"clusterIP":"None","値\\r\\nx: y":1}}';
  const post = (mode: string) => send("POST", `${SERVICES}?fieldValidation=${mode}`, body);
  assertEquals((await post("Strict")).status, 400);
  assertEquals((await post("Ignore")).headers.get("warning"), null);
  assertEquals(
    (await post("")).headers.get("warning"),
    String.raw`299 - "duplicate field \"metadata.generateName\"", 299 - "unknown field \"spec.\\u5024\\r\\nx: y\""`,
  );
});

Deno.test("hooks decide who gets in, and health paths ask nobody", async () => {
  const asked: RequestAttributes[] = [];
  const { send } = server({
    authenticate: tokenAuthenticator(new Map([["secret", { name: "ann" }]])),
    authorize: (_, attributes) => asked.push(attributes) > 0 && attributes.verb === "list",
  });
  const as = (token: string) => ({ authorization: `Bearer ${token}` });
  for (const path of [SERVICES, "/metrics", "/api", `${SERVICES}/web/proxy/`]) {
    assertEquals((await send("GET", path, undefined, as("wrong"))).status, 401);
  }
  assertEquals((await send("GET", "/readyz")).status, 200);
  assertEquals((await send("GET", SERVICES, undefined, as("secret"))).status, 200);
  assertEquals((await send("GET", `${SERVICES}?watch=1`, undefined, as("secret"))).status, 403);
  assertEquals((await send("GET", SERVICES, undefined, { ...as("secret"), "impersonate-user": "bob" })).status, 403);
  const { message } = await (await send("PUT", `${SERVICES}/w%65b/status`, {}, as("secret"))).json();
  assertEquals(message, 'User "ann" cannot update resource "services/status" in the namespace "default"');
  assertEquals(asked.at(-1)?.name, "web");
});

Deno.test("an unexpected error goes to the log, not to the client", async () => {
  const logged: unknown[] = [];
  const { send } = server({
    authenticate: () => Promise.reject(new Error("secret")),
    logger: { warn: (_, fields) => logged.push(fields) },
  });
  const response = await send("GET", SERVICES);
  assertEquals([response.status, (await response.text()).includes("secret")], [500, false]);
  assertStringIncludes(JSON.stringify(logged), "secret");
});

Deno.test("a watch ends on cancel and on shutdown, and a stalled one gets 410 instead of a backlog", async () => {
  const stopping = new AbortController();
  const { send, registry } = server(
    { signal: stopping.signal },
    new ServiceRegistry({ store: memoryStore({ historyLimit: 20 }) }),
  );
  await registry.create(service("first"));
  const watch = async () => (await send("GET", `${SERVICES}?watch=true`)).body!.pipeThrough(new TextDecoderStream());
  assertMatch((await take(await watch(), 1))[0]!, /^{"type":"ADDED".*\n$/);
  const stalled = (await send("GET", `${SERVICES}?watch=true`)).body!.getReader();
  await stalled.read();
  for (let i = 0; i < 200; i++) {
    await registry.create(service(`s${i}`));
  }
  const events = [];
  for (let chunk; !(chunk = await stalled.read()).done;) {
    events.push(JSON.parse(new TextDecoder().decode(chunk.value)));
  }
  assert(events.length < 70);
  assertEquals([events.at(-1).type, events.at(-1).object.code], ["ERROR", 410]);
  const open = take(await watch());
  stopping.abort();
  assert(!(await open).join().includes("ERROR"));
});

Deno.test("/metrics counts requests and allocator use, under a fixed set of labels", async () => {
  const { send } = server();
  await send("POST", SERVICES, service("web", { type: "NodePort" }));
  await send("GET", "/api/v1/invented");
  const page = await (await send("GET", "/metrics")).text();
  assertStringIncludes(
    page,
    'apiserver_request_total{verb="CREATE",resource="services",subresource="",code="201"} 1\n',
  );
  assertStringIncludes(page, 'kube_apiserver_clusterip_allocator_available_ips{cidr="10.96.0.0/16"} 65533\n');
  assertStringIncludes(page, 'kube_apiserver_nodeport_allocator_allocated_ports{range="30000-32767"} 1\n');
  assert(!page.includes("invented"));
});

Deno.test("/readyz fails when the store does", async () => {
  const { send, registry } = server();
  await registry.close();
  assertEquals([(await send("GET", "/readyz")).status, (await send("GET", "/livez")).status], [503, 200]);
});

Deno.test("a PUT or apply that would create needs the right to", async () => {
  const { send, registry } = server({ authorize: (_, { verb }) => verb !== "create" });
  const apply = { "content-type": "application/apply-patch+yaml" };
  const statuses = async () => [
    (await send("PUT", `${SERVICES}/web`, service("web"))).status,
    (await send("PUT", `${SERVICES}/web/status`, service("web"))).status,
    (await send("PATCH", `${SERVICES}/web?fieldManager=m`, service("web"), apply)).status,
  ];
  assertEquals(await statuses(), [403, 403, 403]);
  await registry.create(service("web"));
  assertEquals(await statuses(), [200, 200, 200]);
  assertEquals((await server({ authorize: () => true }).send("PUT", `${SERVICES}/web`, service("web"))).status, 201);
});

Deno.test("deleting a collection keeps to its limit, and the watch path deletes nothing", async () => {
  const { send, registry } = server();
  for (const name of ["a", "b", "c"]) {
    await registry.create(service(name));
  }
  assertEquals((await send("DELETE", "/api/v1/watch/namespaces/default/services")).status, 405);
  await send("DELETE", `${SERVICES}?limit=1`);
  assertEquals((await registry.list()).items.length, 2);
});
