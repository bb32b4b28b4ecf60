/** The text of `describe`. */
import type { Container, ContainerState, Pod } from "../api/objects.ts";
import { parseQuantity } from "../api/quantity.ts";
import { printable } from "../errors.ts";
import { allContainers, containerStatus } from "../pods/containers.ts";
import type { PodStatusSummary } from "../pods/status.ts";
import { age, binarySize, millicores, percent } from "./format.ts";

const LABEL_WIDTH = 13;
const MAX_LOG_LINE_LENGTH = 500;

export interface ContainerDescription {
  name: string;
  lastExit: ContainerState["terminated"];
  cpuNanoCores: bigint | undefined;
  memoryBytes: bigint | undefined;
  /** The end of the log of the run that `lastExit` is about. */
  lastLog: string[] | undefined;
}

export interface Description {
  status: PodStatusSummary;
  containers: ContainerDescription[];
  /** What could not be read, and why. */
  notes: string[];
  pod: Pod;
}

/** A labelled line, or none if there is no value. */
function field(label: string, value: string | number | undefined): string[] {
  return value === undefined || value === "" ? [] : [`${`${label}:`.padEnd(LABEL_WIDTH)}${printable(String(value))}`];
}

function joined(separator: string, ...parts: (string | undefined | false)[]): string {
  return parts.filter(Boolean).join(separator);
}

function timeText(time: string | undefined): string | undefined {
  return time && `${time} (${age(time)} ago)`;
}

function stateText(state: ContainerState = {}): string {
  if (state.running) {
    return joined(" since ", "Running", timeText(state.running.startedAt));
  }
  return state.terminated ? "Terminated" : joined(": ", "Waiting", state.waiting?.reason, state.waiting?.message);
}

function exitText(
  { exitCode, signal, reason, finishedAt, message }: NonNullable<ContainerState["terminated"]>,
): string {
  const exit = joined(", ", `code ${exitCode}`, Boolean(signal) && `signal ${signal}`, reason);
  return joined(": ", joined(" at ", exit, timeText(finishedAt)), message);
}

/** Such as `12Mi, 50% of the 24Mi limit, 75% of the 16Mi request`. `used` is in the quantities' own unit. */
function usageText({ resources }: Container, resource: string, used: number | undefined, usedText?: string): string {
  const against = (kind: string, quantity: string | undefined) => {
    if (quantity === undefined) {
      return undefined;
    }
    const bound = parseQuantity(quantity);
    return used === undefined || bound === 0
      ? `${quantity} ${kind}`
      : `${percent(used / bound * 100)} of the ${quantity} ${kind}`;
  };
  const limit = against("limit", resources?.limits?.[resource]) ?? (usedText && "no limit");
  return joined(", ", usedText, limit, against("request", resources?.requests?.[resource]));
}

/** Keeps a line's indentation, which a stack trace needs, and takes out what would act on the terminal. */
function logLine(line: string): string {
  const indentation = /^[ \t]{0,40}/.exec(line)?.[0] ?? "";
  return `  | ${indentation}${printable(line, MAX_LOG_LINE_LENGTH)}`;
}

function roleOf({ spec }: Pod, container: Container): string {
  if (spec.initContainers?.includes(container)) {
    return container.restartPolicy === "Always" ? "Sidecar" : "Init container";
  }
  return spec.containers.includes(container) ? "Container" : "Ephemeral container";
}

function containerLines(pod: Pod, container: Container, description: ContainerDescription | undefined): string[] {
  const { lastExit, cpuNanoCores, memoryBytes, lastLog } = description ?? {};
  const status = containerStatus(pod, container.name);
  const cores = cpuNanoCores === undefined ? undefined : Number(cpuNanoCores) / 1e9;
  const bytes = memoryBytes === undefined ? undefined : Number(memoryBytes);
  const lines = [
    ...field("Image", container.image),
    ...field("State", stateText(status?.state)),
    ...field("Ready", status?.ready ? "yes" : "no"),
    ...field("Restarts", status?.restartCount ?? 0),
    ...field("Last exit", lastExit && exitText(lastExit)),
    ...field("CPU", usageText(container, "cpu", cores, millicores(cpuNanoCores))),
    ...field("Memory", usageText(container, "memory", bytes, binarySize(memoryBytes))),
    ...lastLog?.length ? ["Log before that exit:", ...lastLog.map(logLine)] : [],
  ];
  return ["", `${roleOf(pod, container)} ${printable(container.name)}`, ...lines.map((line) => `  ${line}`)];
}

export function descriptionText({ pod, status, containers, notes }: Description): string {
  const unmet = pod.status?.conditions?.filter((condition) => condition.status === "False") ?? [];
  const lines = [
    ...field("Name", pod.metadata.name),
    ...field("Namespace", pod.metadata.namespace),
    ...field("Node", pod.spec.nodeName),
    ...field("IP", pod.status?.podIP),
    ...field("Created", timeText(pod.metadata.creationTimestamp)),
    ...field("Status", joined(": ", status.status, pod.status?.message)),
    ...field("Ready", `${status.readyContainers}/${status.totalContainers}`),
    ...field("Restarts", status.restarts),
    ...unmet.flatMap(({ type, reason, message }) => field("Not met", joined(": ", type, message || reason))),
    ...allContainers(pod).flatMap((container, index) => containerLines(pod, container, containers[index])),
    ...notes.flatMap((note) => ["", printable(note)]),
  ];
  return `${lines.join("\n")}\n`;
}
