/** Real kubectl and client-node against `serve`. */
import { CoreV1Api, KubeConfig, makeInformer, PatchStrategy, setHeaderOptions } from "@kubernetes/client-node";
import { assert, assertEquals, assertMatch, assertRejects, assertStringIncludes } from "#assert";
import { ApiServer, writeCertificate } from "../support/control_plane.ts";
import { eventually, output, Program, run } from "../support/program.ts";
import { ServiceServer } from "../support/service_server.ts";

const manifest = (ports: string, labels = "app: web") => `
apiVersion: v1
kind: Service
metadata: {name: web, labels: {${labels}}}
spec: {type: NodePort, selector: {app: web}, ports: [${ports}]}
`;
const HTTP = "{name: http, port: 80}";
const TLS = "{name: tls, port: 443}";

function kubectlFor(url: string, ...flags: string[]) {
  const env = { KUBECONFIG: "/dev/null", KUBECACHEDIR: Deno.makeTempDirSync() };
  const words = (line: string) => ["--server", url, ...flags, ...line.split(" ")];
  return Object.assign((line: string, input = "") => output("kubectl", words(line), { input, env }), {
    attempt: (line: string, input = "") => run("kubectl", words(line), { input, env }),
    start: (line: string) => new Program("kubectl", words(line), env),
  });
}

Deno.test("kubectl", async (t) => {
  await using server = await ServiceServer.start(["--store", "memory"]);
  const kubectl = kubectlFor(server.url);
  const web = async () => JSON.parse(await kubectl("get svc web -o json --show-managed-fields"));
  await using watcher = kubectl.start("get svc -w --output-watch-events");

  await t.step("create service, which sends protobuf", async () => {
    await kubectl("create service clusterip a --tcp=80:http");
    await kubectl("create service nodeport b --tcp=80:8080 --node-port=30001");
    await kubectl("create service loadbalancer c --tcp=80");
    await kubectl("create service externalname d --external-name db.example.com");
    assertMatch(await kubectl("get all"), /b +NodePort +10\.96\.\S+ +<none> +80:30001\/TCP/);
    assertMatch(await kubectl("get svc -o wide"), /c +LoadBalancer +\S+ +<pending> .* app=c/);
    assertMatch(await kubectl("get svc a -o yaml"), /targetPort: http/);
    await eventually("the watch", () => /ADDED +d /.test(watcher.output));
  });
  await t.step("apply and diff", async () => {
    assertEquals(await kubectl("apply -f -", manifest(HTTP)), "service/web created\n");
    const before = await web();
    assertEquals(await kubectl("apply -f -", manifest(HTTP)), "service/web unchanged\n");
    const diff = await kubectl.attempt("diff -f -", manifest(`${HTTP},${TLS}`));
    assertEquals([diff.code, /^\+.*port: 443/m.test(diff.stdout), await web()], [1, true, before]);
    assertEquals((await kubectl.attempt("apply -f -", manifest(`${TLS},${HTTP}`))).stderr, "");
    const { spec } = await web();
    assertEquals([spec.clusterIP, spec.ports[0].port, spec.ports[1]], [
      before.spec.clusterIP,
      443,
      before.spec.ports[0],
    ]);
    assertMatch(await kubectl("apply -f -", await kubectl("get svc -o yaml")), /service\/a configured/);
  });
  await t.step("errors", async () => {
    assertMatch((await kubectl.attempt("apply -f -", manifest("{port: 80, prot: TCP}"))).stderr, /unknown field/);
    assertMatch(
      (await kubectl.attempt("create service nodeport e --tcp=80 --node-port=30001")).stderr,
      /already allocated/,
    );
    assertMatch((await kubectl.attempt("get svc nope")).stderr, /services "nope" not found/);
    assertMatch((await kubectl.attempt("get svc nope -n elsewhere")).stderr, /namespaces "elsewhere" not found/);
  });
  await t.step("explain", async () => {
    assertMatch(await kubectl("explain svc"), /KIND: +Service[^]*spec\s+<ServiceSpec>/);
    assertMatch(await kubectl("explain svc.spec.ports"), /port\s+<integer> -required-[^]*targetPort\s+<IntOrString>/);
  });
  await t.step("label, patch and replace", async () => {
    await kubectl("label svc web tier=front");
    await kubectl('patch svc web -p {"spec":{"ports":[{"port":80,"targetPort":81}]}}');
    await kubectl('patch svc web --type=merge -p {"spec":{"sessionAffinity":"ClientIP"}}');
    await kubectl('patch svc web --type=json -p [{"op":"remove","path":"/spec/ports/0"}]');
    const { metadata, spec } = await web();
    assertEquals([metadata.labels, spec.ports[0].targetPort, spec.sessionAffinity], [
      { app: "web", tier: "front" },
      81,
      "ClientIP",
    ]);
    await kubectl("replace -f -", manifest(HTTP));
    assertEquals([(await web()).metadata.labels, (await web()).spec.clusterIP], [{ app: "web" }, spec.clusterIP]);
    await kubectl('patch svc c --subresource=status -p {"status":{"loadBalancer":{"ingress":[{"ip":"192.0.2.1"}]}}}');
    assertStringIncludes(await kubectl("get svc c"), "192.0.2.1");
  });
  await t.step("apply --server-side, also after a client-side apply", async () => {
    await kubectl("apply -f -", manifest(HTTP, "old: a, kept: a"));
    await kubectl("apply --server-side -f -", manifest(HTTP, "kept: b"));
    assertEquals((await web()).metadata.labels, { kept: "b" });
    const other = "apply --server-side --field-manager=other -f -";
    assertMatch(
      (await kubectl.attempt(other, manifest(HTTP, "kept: c"))).stderr,
      /conflict with "kubectl".*labels\.kept/,
    );
    await kubectl(`${other} --force-conflicts`, manifest(HTTP, "kept: c"));
    assertEquals((await web()).metadata.labels, { kept: "c" });
  });
  await t.step("Endpoints and describe", async () => {
    const subsets = "subsets: [{addresses: [{ip: 192.0.2.7}], ports: [{name: http, port: 8080}]}]";
    await kubectl("apply -f -", `apiVersion: v1\nkind: Endpoints\nmetadata: {name: web}\n${subsets}`);
    assertMatch(await kubectl("get endpoints"), /web +192\.0\.2\.7:8080/);
    assertMatch(await kubectl("describe svc web"), /Type: +NodePort[^]*Endpoints: +192\.0\.2\.7:8080/);
  });
  await t.step("--dry-run=server and delete", async () => {
    const before = await kubectl("get svc,ep -o yaml");
    assertMatch(await kubectl("create service clusterip e --tcp=80 --dry-run=server -o yaml"), /clusterIP: 10\.96/);
    await kubectl("apply --dry-run=server -f -", manifest(TLS));
    await kubectl("delete svc web --dry-run=server");
    assertEquals(await kubectl("get svc,ep -o yaml"), before);
    await kubectl("delete svc web");
    await kubectl("delete svc --all --cascade=foreground");
    assertEquals(await kubectl("get svc,ep -o name"), "");
    await eventually("the watch", () => /MODIFIED +web [^]*DELETED +web /.test(watcher.output));
  });
});

Deno.test("kubectl over TLS needs a token from the file", async () => {
  const dir = await Deno.makeTempDir();
  const { certFile, keyFile } = await writeCertificate(dir);
  await Deno.writeTextFile(`${dir}/tokens.csv`, '\ufeffs3cret,ann,1,"a,b"\r\n');
  const flags = [
    "--tls-cert-file",
    certFile,
    "--tls-private-key-file",
    keyFile,
    "--token-auth-file",
    `${dir}/tokens.csv`,
  ];
  await using server = await ServiceServer.start(["--store", "memory", ...flags]);
  const as = (token: string) => kubectlFor(server.url, "--certificate-authority", certFile, "--token", token);
  await as("s3cret")("create service clusterip a --tcp=80");
  assertMatch((await as("wrong").attempt("get svc")).stderr, /must be logged in/);
  assertEquals(await server.program.stop("SIGINT"), 0);
});

Deno.test("client-node's CoreV1Api and informer", { sanitizeOps: false, sanitizeResources: false }, async () => {
  await using server = await ServiceServer.start(["--store", "memory"]);
  const config = new KubeConfig();
  config.loadFromClusterAndUser({ name: "test", server: server.url, skipTLSVerify: true }, { name: "test" });
  const api = config.makeApiClient(CoreV1Api);
  const key = { namespace: "team", name: "web" };
  const created = await api.createNamespacedService({
    ...key,
    body: { metadata: key, spec: { ports: [{ port: 80 }] } },
  });
  assert(created.metadata?.creationTimestamp instanceof Date);

  const informer = makeInformer(config, "/api/v1/services", () => api.listServiceForAllNamespaces());
  const events: string[] = [];
  for (const verb of ["add", "update", "delete"] as const) {
    informer.on(verb, (object) => events.push(`${verb} ${object.spec?.type}`));
  }
  await informer.start();
  await api.replaceNamespacedService({ ...key, body: { ...created, spec: { ...created.spec, type: "NodePort" } } });
  assertEquals(
    (await assertRejects<{ code: number }>(() => api.replaceNamespacedService({ ...key, body: created }))).code,
    409,
  );
  await api.patchNamespacedService(
    { ...key, body: { spec: { type: "LoadBalancer" } } },
    setHeaderOptions("Content-Type", PatchStrategy.MergePatch),
  );
  assertEquals((await api.readNamespacedServiceStatus(key)).spec?.clusterIP, created.spec?.clusterIP);
  await api.deleteNamespacedService(key);
  await eventually("the informer", () => events.length === 4);
  await informer.stop();
  assertEquals(events, ["add ClusterIP", "update NodePort", "update LoadBalancer", "delete LoadBalancer"]);
});

Deno.test("deno task serve keeps its Services through kill -9, and import takes kubectl's listing of a real cluster", async () => {
  await using real = await ApiServer.start();
  await real.kubectl(["apply", "-n", "team", "-f", "-"], manifest(`${HTTP},${TLS}`));
  const store = ["--store", `sqlite:${await Deno.makeTempDir()}/db`];
  await output("deno", ["task", "import", "-", ...store], {
    input: await real.kubectl("get svc -A -o yaml".split(" ")),
  });

  // The task's shell and the server share a process group of their own, so that both can be killed at once.
  await using task = new Program("setsid", ["deno", "task", "serve", ...store]);
  const kubectl = kubectlFor("http://127.0.0.1:8001");
  await eventually("serve", () => task.output.includes("kubectl --server http://127.0.0.1:8001"));
  const listing = "get svc -A -o jsonpath={.items[*]['metadata.uid','spec']}";
  assertEquals(await kubectl(listing), await real.kubectl(listing.split(" ")));
  for (const name of ["a", "b", "c"]) {
    await kubectl(`create service nodeport ${name} --tcp=80`);
  }
  const before = await kubectl("get svc -A -o yaml");
  Deno.kill(-task.pid, "SIGKILL");
  await task.stop();
  task.start();
  try {
    assertEquals(await eventually("serve", () => kubectl("get svc -A -o yaml")), before);
  } finally {
    Deno.kill(-task.pid, "SIGKILL");
  }
});
