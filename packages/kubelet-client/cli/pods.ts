import type { Pod } from "../api/objects.ts";
import { hasCondition, podStatus } from "../pods/status.ts";
import { type Command, type Invocation, report } from "./command.ts";
import { age, type Row, table } from "./format.ts";
import { listPods, podScope, select } from "./select_pods.ts";

const STATUS_HEADER = ["NAME", "READY", "STATUS", "RESTARTS", "AGE"];
const WIDE_HEADER = ["IP", "NODE", "NOMINATED NODE", "READINESS GATES"];
const NONE = "<none>";

function statusCells(pod: Pod): Row {
  const { readyContainers, totalContainers, status, restarts, lastRestartTime } = podStatus(pod);
  const restartsCell = lastRestartTime ? `${restarts} (${age(lastRestartTime)} ago)` : restarts;
  const { name, creationTimestamp = pod.status?.startTime } = pod.metadata;
  return [name, `${readyContainers}/${totalContainers}`, status, restartsCell, age(creationTimestamp)];
}

function wideCells(pod: Pod): Row {
  const { spec: { nodeName, readinessGates = [] }, status } = pod;
  const passed = readinessGates.filter(({ conditionType }) => hasCondition(pod, conditionType));
  const gates = readinessGates.length > 0 ? `${passed.length}/${readinessGates.length}` : NONE;
  return [status?.podIP || NONE, nodeName || NONE, status?.nominatedNodeName || NONE, gates];
}

/** The API server's pods, in the columns of `kubectl get pods`. */
async function fromApiServer(invocation: Invocation): Promise<number> {
  const { flags, json, stdout } = invocation;
  const items = await listPods(invocation);
  const line = (namespace: string, status: Row, wide: Row): Row => [
    ...flags["all-namespaces"] ? [namespace] : [],
    ...status,
    ...flags.output === "wide" ? wide : [],
  ];
  if (json) {
    await stdout.write(`${JSON.stringify({ kind: "PodList", apiVersion: "v1", items }, null, 2)}\n`);
  } else if (items.length > 0) {
    const rows = items.map((pod) => line(pod.metadata.namespace, statusCells(pod), wideCells(pod)));
    await stdout.write(table(line("NAMESPACE", STATUS_HEADER, WIDE_HEADER), rows));
  }
  return 0;
}

/** The pods that each kubelet of the target reports. */
async function fromKubelets(invocation: Invocation): Promise<number> {
  const scope = await podScope(invocation);
  const results = await invocation.target.each(async (kubelet) => {
    const list = await kubelet.pods();
    return { ...list, items: select(list.items, scope, (pod) => pod.metadata) };
  });
  const row = (node: string, pod: Pod) => [node, pod.metadata.namespace, ...statusCells(pod), pod.status?.podIP];
  return await report(invocation, results, ["NODE", "NAMESPACE", ...STATUS_HEADER, "IP"], (answers) => {
    return answers.flatMap(({ node, value }) => value.items.map((pod) => row(node, pod)));
  });
}

export const command: Command = {
  flags: ["namespace", "all-namespaces"],
  maxOperands: 0,
  selectsPods: true,
  run: (invocation) => invocation.target.isExplicit ? fromKubelets(invocation) : fromApiServer(invocation),
};
