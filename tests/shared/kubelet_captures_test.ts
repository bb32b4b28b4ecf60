/** The kubelet client against replies recorded from kubelet 1.34.3. */
import { KubeletClient, KubeletError, stringifyExact } from "@kube-ts/kubelet-client";
import { KubeletSimulator } from "@kube-ts/kubelet-client/testing";
import { assertEquals, assertRejects, assertStringIncludes } from "#assert";

const capture = (name: string) =>
  Deno.readTextFileSync(new URL(`../../../shared/kubelet/captures/${name}`, import.meta.url));
const WEB = { namespace: "default", pod: "web", container: "httpd" };

function answering(name: string, status = 200) {
  const fetch = () => Promise.resolve(new Response(capture(name), { status }));
  return new KubeletClient({ apiServer: { url: "https://127.0.0.1", fetch } }).node("node1");
}

Deno.test("JSON replies lose nothing", async () => {
  assertEquals(await answering("pods.json").pods(), JSON.parse(capture("pods.json")));
  assertEquals(await answering("runningpods.json").runningPods(), JSON.parse(capture("runningpods.json")));
  assertEquals(await answering("configz.json").configz(), JSON.parse(capture("configz.json")).kubeletconfig);
  for (const name of ["stats-summary.json", "stats-summary-cpu-mem.json"]) {
    const summary = await answering(name).statsSummary();
    assertEquals(JSON.parse(stringifyExact(summary)), JSON.parse(capture(name)));
    assertEquals([typeof summary.node.cpu?.psi?.some.total, typeof summary.node.cpu?.psi?.some.avg10], [
      "bigint",
      "number",
    ]);
  }
});

Deno.test("every line of every metrics page is accounted for", async () => {
  for (const page of ["", "-cadvisor", "-resource", "-probes", "-slis"]) {
    const name = `metrics${page}.txt`;
    const lines = capture(name).trimEnd().split("\n");
    const families = await Array.fromAsync(answering(name).metrics());
    assertEquals(
      families.map((it) => `# TYPE ${it.name} ${it.type}`),
      lines.filter((line) => line.startsWith("# TYPE")),
    );
    const written = families.flatMap((family) => family.samples).map(({ name, labels, value, timestampMs }) => {
      const pairs = Object.entries(labels).map(([key, text]) => `${key}=${JSON.stringify(text)}`).join();
      return [name + (pairs && `{${pairs}}`), value, timestampMs];
    });
    const recorded = lines.filter((line) => !line.startsWith("#")).map((line) => {
      const [, series, value, time] = /^(.*\}|\w+) (\S+)(?: (\d+))?$/.exec(line)!;
      return [series, Number(value!.replace("Inf", "Infinity")), time && Number(time)];
    });
    assertEquals<unknown>(written, recorded);
  }
});

Deno.test("text replies are understood", async () => {
  const { checks } = await answering("healthz-verbose.txt").healthz();
  assertEquals(checks.map((check) => check.name), ["ping", "log", "syncloop", "device-plugin"]);
  assertEquals(await answering("logs-index.html").listNodeLogs(), ["containers/", "pods/"]);
  assertEquals((await Array.fromAsync(answering("containerLogs.txt").containerLogLines(WEB))).length, 10);
});

Deno.test("errors keep the kubelet's words", async () => {
  const cases = [
    ["err-401.txt", 401, "Unauthorized", "Unauthorized"],
    ["err-403.txt", 403, "Forbidden", 'resources: ["nodes/pods"], verbs: ["get"]'],
    ["err-404-container.txt", 404, "NotFound", 'container "nope" not found'],
    ["err-logs-bad-tail.txt", 422, "BadRequest", "422 Invalid request."],
    ["err-checkpoint.txt", 500, "ServerError", "CheckpointContainer not implemented"],
  ] as const;
  for (const [name, status, reason, words] of cases) {
    const error = await assertRejects(() => answering(name, status).pods(), KubeletError);
    assertEquals([error.reason, error.status], [reason, status]);
    assertStringIncludes(error.message, words);
  }
});

Deno.test("the simulator refuses as the kubelet does", async () => {
  const { handler } = new KubeletSimulator({ token: "t", pods: [{ name: "logger", containers: ["tick"] }] });
  const cases = [
    ["/pods", "wrong", 401, "err-401-bad-token.txt"],
    ["/containerLogs/default/nope/tick", "t", 404, "err-404-pod.txt"],
    ["/containerLogs/default/logger/nope", "t", 404, "err-404-container.txt"],
    ["/containerLogs/default/logger/tick?previous=true", "t", 400, "err-logs-previous.txt"],
    ["/exec/default/logger/tick?command=ls&output=1", "t", 500, "err-exec-no-upgrade.txt"],
  ] as const;
  for (const [path, token, status, name] of cases) {
    const response = await handler(
      new Request(`http://127.0.0.1${path}`, { headers: { authorization: `Bearer ${token}` } }),
    );
    assertEquals([response.status, await response.text()], [status, capture(name)]);
  }
});
