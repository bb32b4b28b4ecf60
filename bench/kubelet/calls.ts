/** One call at a time to the real kubelet, against client-node through the node proxy. */
import { fromKubeConfig } from "@kube-ts/kubelet-client/kubernetes";
import { CoreV1Api, KubeConfig } from "@kubernetes/client-node";
import { assert, assertEquals } from "#assert";
import { directClient, env, milliseconds, NODE, race, ratioRow, row } from "./measure.ts";

const config = new KubeConfig();
config.loadFromDefault();
const core = config.makeApiClient(CoreV1Api);
const peer = (path: string): Promise<unknown> => core.connectGetNodeProxyWithPath({ name: NODE, path });
await using dialling = directClient();
await using proxying = await fromKubeConfig();
const direct = dialling.at(env("KUBELET_URL"));
const proxied = proxying.node(NODE);

const health = await race({
  peer: async () => assertEquals(await peer("healthz"), "ok"),
  direct: async () => assertEquals((await direct.healthCheck()).output, "ok"),
  proxied: async () => assertEquals((await proxied.healthCheck()).output, "ok"),
}, { rounds: 8, calls: 100 });
ratioRow("`/healthz`, through the API server", health.proxied, health.peer);
// The peer cannot dial a kubelet, so a direct call has nothing to be compared with.
row("`/healthz`, directly", milliseconds(health.direct), "", "");

const summary = await race({
  async peer() {
    const reply = await peer("stats/summary");
    assert((typeof reply === "string" ? JSON.parse(reply) : reply).node.nodeName === NODE);
  },
  direct: async () => assert((await direct.statsSummary()).node.nodeName === NODE),
  proxied: async () => assert((await proxied.statsSummary()).node.nodeName === NODE),
}, { rounds: 6, calls: 30 });
ratioRow("Summary, through the API server", summary.proxied, summary.peer);
row("Summary, directly", milliseconds(summary.direct), "", "");
