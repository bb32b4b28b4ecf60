/** One call at a time to the real kubelet, against client-node through the node proxy. */
import { fromKubeConfig } from "@kube-ts/kubelet-client/kubernetes";
import { CoreV1Api, KubeConfig } from "@kubernetes/client-node";
import { assert, assertEquals } from "#assert";
import { directClient, env, NODE, race, ratioRow } from "./measure.ts";

const config = new KubeConfig();
config.loadFromDefault();
const core = config.makeApiClient(CoreV1Api);
const peer = (path: string): Promise<unknown> => core.connectGetNodeProxyWithPath({ name: NODE, path });
await using dialling = directClient(), proxying = await fromKubeConfig();
const direct = dialling.at(env("KUBELET_URL")), proxied = proxying.node(NODE);

const health = await race({
  peer: async () => assertEquals(await peer("healthz"), "ok"),
  direct: async () => assertEquals((await direct.healthCheck()).output, "ok"),
  proxied: async () => assertEquals((await proxied.healthCheck()).output, "ok"),
}, { rounds: 8, calls: 100 });
ratioRow("`/healthz`, directly", health.direct, health.peer, 10);
ratioRow("`/healthz`, by the same proxy", health.proxied, health.peer, 3);

const summary = await race({
  async peer() {
    const reply = await peer("stats/summary");
    assert((typeof reply === "string" ? JSON.parse(reply) : reply).node.nodeName === NODE);
  },
  direct: async () => assert((await direct.statsSummary()).node.nodeName === NODE),
  proxied: async () => assert((await proxied.statsSummary()).node.nodeName === NODE),
}, { rounds: 6, calls: 30 });
ratioRow("Summary, directly", summary.direct, summary.peer);
ratioRow("Summary, by the same proxy", summary.proxied, summary.peer);
