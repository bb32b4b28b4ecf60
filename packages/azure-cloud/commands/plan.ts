import { parseArgs } from "node:util";
import { formatPlan, type Service } from "../load_balancer/mod.ts";
import type { Node } from "../nodes/node.ts";
import { type Cloud, createCloud } from "../provider/cloud.ts";
import { printable } from "../runtime/printable.ts";
import { withAllocations } from "./allocations.ts";
import { type Manifests, readManifests } from "./manifests.ts";
import { parseDuration, readConfigFile, stderrLogger, UsageError } from "./usage.ts";

const HELP = `Usage: azure plan [--cloud-config FILE] [--kubeconfig FILE] [FLAGS] [MANIFEST...]

Prints what reconciling LoadBalancer Services would change in Azure. It only reads.
A manifest is JSON or YAML with Services and Nodes; - is standard input. With none, it plans the cluster's Services.

      --cloud-config FILE   JSON or YAML (default: secret kube-system/azure-cloud-provider)
      --kubeconfig FILE     Take Nodes, and the UIDs and node ports that manifests lack, from this cluster
      --service NS/NAME     Plan only this Service (may be repeated)
      --delete              Plan to delete instead of to ensure
      --cluster-name NAME   Load balancers and public IPs are named after it (default kubernetes)
      --timeout DURATION    Default 2m
  -o, --output FORMAT       diff (default) or json

Examples:
  azure plan --cloud-config azure.json --kubeconfig ~/.kube/config web.yaml
  kubectl get services,nodes -A -o json | azure plan --cloud-config azure.json -`;

/** The `plan` command. */
export async function run(args: string[]): Promise<number> {
  const { values, positionals: files } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      "cloud-config": { type: "string" },
      kubeconfig: { type: "string" },
      service: { type: "string", multiple: true, default: [] },
      delete: { type: "boolean", default: false },
      "cluster-name": { type: "string" },
      timeout: { type: "string", default: "2m" },
      output: { type: "string", short: "o", default: "diff" },
      help: { type: "boolean", short: "h" },
    },
  });
  if (values.help) {
    console.log(HELP);
    return 0;
  }
  const { "cloud-config": configFile, kubeconfig, output } = values;
  if (output !== "diff" && output !== "json") {
    throw new UsageError(`Cannot print as ${JSON.stringify(output)}: expected diff or json`);
  }
  if (!kubeconfig && (!configFile || files.length === 0)) {
    throw new UsageError("Expected --cloud-config and a manifest, or --kubeconfig");
  }
  const timeoutMs = parseDuration(values.timeout);
  const manifests = await Promise.all(files.map(readManifests));
  const config = configFile === undefined ? undefined : await readConfigFile(configFile);
  const cloud = await createCloud({ config, clusterName: values["cluster-name"], logger: stderrLogger, timeoutMs });
  try {
    const live = kubeconfig ? await readCluster(cloud, kubeconfig, timeoutMs) : { services: [], nodes: [] };
    const given = files.length > 0 ? manifests.flatMap(({ services }) => services) : live.services;
    const services = select(given, values.service).map((service) => complete(service, live, values.delete));
    const nodes = [...live.nodes, ...manifests.flatMap(({ nodes }) => nodes)];
    if (nodes.length === 0 && !values.delete) stderrLogger.warn("No Nodes were given, so pools are left as they are");
    const plan = await cloud.loadBalancers.plan(services, nodes, { delete: values.delete, timeoutMs });
    console.log(printable(output === "json" ? JSON.stringify(plan, null, 2) : formatPlan(plan)));
    return 0;
  } finally {
    await cloud.close();
  }
}

/** Also lays the cluster's secret over the config, as the controller does. */
async function readCluster(cloud: Cloud, kubeconfig: string, timeoutMs: number): Promise<Manifests> {
  const [{ loadKubeConfig }, { kubeApi }, { connect }] = await Promise.all([
    import("./kubeconfig.ts"),
    import("../cluster/api.ts"),
    import("../cluster/connect.ts"),
  ]);
  const api = kubeApi(await loadKubeConfig(kubeconfig));
  const list = async <T>(path: string) => (await api.request<{ items: T[] }>(path, { timeoutMs })).items;
  const [services, nodes] = await Promise.all([list<Service>("/api/v1/services"), list<Node>("/api/v1/nodes")]);
  await (await connect(cloud, api, { watchNodes: false, logger: stderrLogger, timeoutMs })).close();
  cloud.nodes.replace(nodes);
  return { services, nodes };
}

/** The Services that the controller would take on. Of two manifests for one, the later counts. */
function select(services: Service[], keys: string[]): Service[] {
  const odd = services.find(({ spec }) => !/^(ClusterIP|NodePort|LoadBalancer|ExternalName|)$/.test(spec?.type ?? ""));
  if (odd) throw new Error(`Cannot plan Service ${keyOf(odd)}: ${JSON.stringify(odd.spec?.type)} is no Service type`);
  const ours = services.filter(({ spec }) => spec?.type === "LoadBalancer" && !spec.loadBalancerClass);
  const byKey = new Map(ours.map((service) => [keyOf(service), service]));
  const wanted = new Set(
    keys.length > 0 ? keys.map((key) => key.includes("/") ? key : `default/${key}`) : byKey.keys(),
  );
  const missing = [...wanted].find((key) => !byKey.has(key));
  if (wanted.size > 0 && missing === undefined) return [...wanted].map((key) => byKey.get(key)!);
  const which = missing === undefined ? "" : ` named ${JSON.stringify(missing)}`;
  throw new Error(`Cannot plan: found no Service${which} of type LoadBalancer without a loadBalancerClass`);
}

function complete(manifest: Service, live: Manifests, isDelete: boolean): Service {
  const key = keyOf(manifest);
  const { service, madeUp } = withAllocations(manifest, live.services.find((other) => keyOf(other) === key));
  if (isDelete && madeUp.includes("uid")) {
    throw new Error(`Cannot plan to delete ${key}: it has no metadata.uid, which its Azure resources are named after`);
  }
  if (!isDelete && madeUp.length > 0) {
    const asNew = madeUp.includes("uid") ? ", and it is planned as a new Service" : "";
    stderrLogger.warn(`Service ${key} has no ${madeUp.join(" or ")} yet: the plan shows made-up values${asNew}`);
  }
  return service;
}

function keyOf({ metadata }: Service): string {
  return `${metadata?.namespace || "default"}/${metadata?.name ?? ""}`;
}
