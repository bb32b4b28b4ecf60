/** examples/node_dashboard, as a separate process that has only the permissions in its README. */
import { assertEquals, assertFalse, assertMatch, assertRejects, assertStringIncludes } from "#assert";
import { Buffer } from "node:buffer";
import { ApiServerSimulator, KubeletSimulator } from "@kube-ts/kubelet-client/testing";
import { ExampleExited, startExample } from "./example_process.ts";

const PASSWORD = "a password: für these tests";
const TOKEN = "a-token-for-these-tests";
const MARKUP = `<script>alert("&'")</script>`;
const ESCAPED = "&#60;script&#62;alert(&#34;&#38;&#39;&#34;)&#60;/script&#62;";

const basic = (credentials: string) => `Basic ${Buffer.from(credentials).toString("base64")}`;

Deno.test("the dashboard refuses to start without a password", async () => {
  const options = { env: { KUBE_API_URL: "http://127.0.0.1:1" }, replace: { "cluster.example:6443": "127.0.0.1:1" } };
  const start = async () => await (await startExample("node_dashboard", options)).kill();
  assertEquals((await assertRejects(start, ExampleExited, "DASHBOARD_PASSWORD")).code, 1);
});

Deno.test("the dashboard shows a simulated cluster", async (t) => {
  const pods = [
    { name: "idle", cpuNanoCores: 100_000_000n, memoryBytes: 1536n << 20n },
    { name: "job", phase: "Failed" },
    { name: "busy", namespace: "shop", cpuNanoCores: 800_000_000n, memoryBytes: 256n << 20n },
  ];
  const api = new ApiServerSimulator({
    kubelets: [new KubeletSimulator({ nodeName: "node1", pods })],
    unreachableNodes: ["node2"],
    token: TOKEN,
  });
  const asked: string[] = [];
  await using server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => {
    asked.push(`${request.method} ${new URL(request.url).pathname}`);
    return api.handler(request);
  });
  const host = `127.0.0.1:${server.addr.port}`;
  await using dashboard = await startExample("node_dashboard", {
    env: { DASHBOARD_PASSWORD: PASSWORD, KUBE_API_URL: `http://${host}`, KUBE_TOKEN: TOKEN, CLUSTER_NAME: MARKUP },
    replace: { "cluster.example:6443": host },
  });
  async function view(authorization = basic(`anybody:${PASSWORD}`), path = "/", method = "GET") {
    const response = await fetch(dashboard.url + path, { method, headers: { authorization } });
    const source = await response.text();
    const text = source.replace(/<style>.*<\/style>|<[^>]*>/gs, " ").replace(/\s+/g, " ");
    return { status: response.status, headers: response.headers, source, text };
  }

  await t.step("without the password it shows nothing, and asks the cluster nothing", async () => {
    for (
      const wrong of ["", "Basic", "Basic !", basic(":"), basic(PASSWORD), basic(`a:${PASSWORD}x`), `Bearer ${TOKEN}`]
    ) {
      const { status, headers } = await view(wrong);
      assertEquals([status, headers.get("www-authenticate")?.split(" ")[0]], [401, "Basic"]);
    }
    assertEquals((await view(undefined, "/api/v1/nodes")).status, 404);
    assertEquals((await view(undefined, "/", "POST")).status, 405);
    assertEquals(asked, []);
  });

  await t.step("it lists the unreachable node first, and the failed pod first", async () => {
    const { status, headers, source, text } = await view();
    assertEquals([status, headers.get("cache-control")], [200, "no-store"]);
    assertStringIncludes(
      text,
      "Nodes answering 1 of 2 Pods healthy 2 of 3 CPU 1 core of 4 cores 25% Memory 2 GiB of 8 GiB 25%",
    );
    assertMatch(text, /node2 127.0.0.1 Unreachable .*503 .*connection refused node1 127.0.0.1 Ready CPU 1 core/);
    assertMatch(text, /default\/ job Error 0\/1 ready main exited with code 1 .*shop\/ busy .*default\/ idle/);
    assertStringIncludes(text, "shop/ busy Running 1/1 ready 800m no limit 256 MiB no limit");
    const widths = [...source.matchAll(/<rect width="([\d.]+)%"/g)].map(([, width]) => Number(width));
    assertEquals(widths, [25, 25, 25, 25]);
    const paths = new Set(asked.map((request) => request.replace(/node\d/, "NODE").replace("GET /api/v1/nodes", "")));
    assertEquals(paths, new Set(["", "/NODE/proxy/pods", "/NODE/proxy/stats/summary"]));
  });

  await t.step("names stay text", async () => {
    api.kubelets = [new KubeletSimulator({ nodeName: "node1", pods: [{ name: MARKUP, namespace: MARKUP }] })];
    const { headers, source, text } = await view();
    assertStringIncludes(text, `${ESCAPED}/ ${ESCAPED} Running`);
    assertStringIncludes(source, `<h1>${ESCAPED}</h1>`);
    assertFalse(source.includes("<script"));
    assertStringIncludes(headers.get("content-security-policy")!, "default-src 'none'");
  });

  await t.step("a refused token gives a page that says so, and no secret is shown or logged", async () => {
    api.token = "another";
    const { status, source, text } = await view();
    assertEquals(status, 502);
    assertMatch(text, /Cannot list the cluster's nodes .*401/);
    api.token = TOKEN;
    assertEquals((await view()).status, 200);
    const seen = source + await dashboard.kill();
    assertFalse(seen.includes(TOKEN) || seen.includes(PASSWORD));
  });
});
