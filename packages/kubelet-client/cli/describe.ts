/** Gathers what tells why a pod is unhealthy. */
import { stringifyExact } from "../api/json.ts";
import type { PodStats } from "../api/summary.ts";
import { KubeletError } from "../errors.ts";
import { allContainers, containerStatus } from "../pods/containers.ts";
import type { PodClient } from "../pods/pod_client.ts";
import { podStatus } from "../pods/status.ts";
import { forbid, tailLines, UsageError } from "./arguments.ts";
import type { Command, Invocation } from "./command.ts";
import { type ContainerDescription, type Description, descriptionText } from "./description.ts";
import { findPod, type FoundPod } from "./find_pod.ts";
import { kindOf } from "./pod_operand.ts";
import { listPods } from "./select_pods.ts";

const DEFAULT_TAIL_LINES = 10;

/** Gives nothing for a part that cannot be read, and notes why. The rest of a description is still of use. */
async function attempt<T>(what: string, notes: string[], read: () => Promise<T>): Promise<T | undefined> {
  try {
    return await read();
  } catch (error) {
    if (!(error instanceof KubeletError)) {
      throw error;
    }
    notes.push(`Cannot read ${what}: ${error.detail}`);
    return undefined;
  }
}

async function readStats(client: PodClient, signal: AbortSignal): Promise<PodStats | undefined> {
  const kubelet = await client.kubelet({ signal });
  const { pods } = await kubelet.statsSummary({ onlyCpuAndMemory: true, signal });
  return pods.find(({ podRef }) => podRef.namespace === client.ref.namespace && podRef.name === client.ref.pod);
}

/** The end of the log of the container's last failed or restarted run, if it has had one. */
async function readLastLog(
  { flags, signal }: Invocation,
  { pod, client }: FoundPod,
  container: string,
): Promise<string[] | undefined> {
  const { state, lastState } = containerStatus(pod, container) ?? {};
  const isWorthReading = state?.terminated ? state.terminated.exitCode !== 0 : lastState?.terminated !== undefined;
  if (!isWorthReading) {
    return undefined;
  }
  const options = { container, previous: !state?.terminated, tailLines: tailLines(flags, DEFAULT_TAIL_LINES), signal };
  const lines: string[] = [];
  for await (const line of client.logLines(options)) {
    lines.push(line);
  }
  return lines;
}

async function describe(invocation: Invocation, found: FoundPod): Promise<Description> {
  const { pod, client } = found;
  const notes: string[] = [];
  const isRunning = (name: string) => containerStatus(pod, name)?.state?.running !== undefined;
  const names = allContainers(pod).map(({ name }) => name);
  const stats = names.some(isRunning)
    ? await attempt("the use of CPU and memory", notes, () => readStats(client, invocation.signal))
    : undefined;
  const containers: ContainerDescription[] = [];
  for (const name of names) {
    // The kubelet goes on reporting a container for a while after it has ended.
    const usage = isRunning(name) ? stats?.containers.find((container) => container.name === name) : undefined;
    const { state, lastState } = containerStatus(pod, name) ?? {};
    containers.push({
      name,
      lastExit: state?.terminated ?? lastState?.terminated,
      cpuNanoCores: usage?.cpu?.usageNanoCores,
      memoryBytes: usage?.memory?.workingSetBytes,
      lastLog: await attempt(`the log of ${name}`, notes, () => readLastLog(invocation, found, name)),
    });
  }
  return { status: podStatus(pod), containers, notes, pod };
}

async function choosePods(invocation: Invocation): Promise<FoundPod[]> {
  const { flags, operands, target } = invocation;
  const bySelector = flags.selector !== undefined && !target.isExplicit;
  // kubectl's users write `describe pod web`.
  const namesKind = kindOf(operands[0] ?? "") === "Pod" && (bySelector || operands.length > 1);
  const [name, extra] = namesKind ? operands.slice(1) : operands;
  if (extra !== undefined || (bySelector && name !== undefined)) {
    throw new UsageError("give one pod, or -l");
  }
  if (!bySelector) {
    forbid(flags, ["all-namespaces"], "needs -l, and no node target");
    return [await findPod(invocation, name)];
  }
  const client = await target.client();
  return (await listPods(invocation)).map((pod) => ({ pod, client: client.pod(pod) }));
}

export const command: Command = {
  flags: ["namespace", "all-namespaces", "tail"],
  maxOperands: 2,
  selectsPods: true,
  async run(invocation) {
    const { json, stdout } = invocation;
    for (const [index, found] of (await choosePods(invocation)).entries()) {
      const description = await describe(invocation, found);
      const gap = index > 0 ? "\n" : "";
      await stdout.write(json ? `${stringifyExact(description, 2)}\n` : gap + descriptionText(description));
    }
    return 0;
  },
};
