/** Silent sessions with the real node of `scripts/with-cluster.sh`, behind a simulated balancer. */
import { type AddressInfo, connect, createServer } from "node:net";
import { assertEquals, assertRejects } from "#assert";
import { KubeletError } from "@kube-ts/kubelet-client";
import { fromKubeConfig } from "@kube-ts/kubelet-client/kubernetes";
import { output } from "../support/program.ts";

const IDLE_LIMIT_MS = 12_000;
const SLEEP = ["sh", "-c", "sleep 26; echo awake"];
const WEB = { namespace: "default", pod: "web", container: "httpd" };

/** Passes TCP on to a port, and drops a connection that is silent for too long. */
async function startBalancer(port: number) {
  const server = createServer((client) => {
    const backend = connect(port, "127.0.0.1");
    client.setTimeout(IDLE_LIMIT_MS, () => client.destroy());
    client.on("error", () => {}).on("close", () => backend.destroy());
    backend.on("error", () => client.destroy());
    client.pipe(backend).pipe(client);
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  return { port: (server.address() as AddressInfo).port, [Symbol.dispose]: () => void server.close() };
}

Deno.test("a silent exec outlasts a balancer's idle limit, as kubectl's does, but not without pings", async () => {
  using balancer = await startBalancer(6443);
  const kubeconfig = await Deno.makeTempFile({ dir: Deno.env.get("CLUSTER_DIR") ?? "" });
  const config = await output("kubectl", ["config", "view", "--flatten", "-o", "json"]);
  await Deno.writeTextFile(kubeconfig, config.replace(":6443", `:${balancer.port}`));

  async function exec(pingIntervalMs?: number): Promise<string> {
    await using client = await fromKubeConfig({ kubeconfig, pingIntervalMs });
    const session = await client.node("node1").exec(WEB, SLEEP);
    return (await session.output()).stdout;
  }
  const [kubectl, ours, unpinged] = await Promise.all([
    output("kubectl", ["--kubeconfig", kubeconfig, "exec", "web", "--", ...SLEEP]),
    exec(),
    assertRejects(() => exec(Infinity), KubeletError),
  ]);
  assertEquals([kubectl, ours, unpinged.reason], ["awake\n", "awake\n", "ConnectionLost"]);
});
