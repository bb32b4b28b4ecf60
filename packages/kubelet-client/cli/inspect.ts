/** The commands that print one table about each node. */
import { isObject } from "../api/json.ts";
import type { Pod } from "../api/objects.ts";
import type { FsStats, NetworkStats, ResourceStats } from "../api/summary.ts";
import { METRICS_ENDPOINTS } from "../calls/metrics.ts";
import { choice } from "./arguments.ts";
import { type Command, report } from "./command.ts";
import { age, binarySize, byName, millicores, type Row } from "./format.ts";

/** The items of a namespace, or of all, by namespace and name. */
export function select<T>(
  items: readonly T[],
  namespace: string | undefined,
  identify: (item: T) => { namespace: string; name: string },
): T[] {
  return items.filter((item) => namespace === undefined || identify(item).namespace === namespace)
    .sort((a, b) => byName(identify(a).namespace, identify(b).namespace) || byName(identify(a).name, identify(b).name));
}

export const health: Command = {
  flags: [],
  maxOperands: 0,
  async run(invocation) {
    const results = await invocation.target.each((kubelet) => kubelet.healthz());
    const code = await report(
      invocation,
      results,
      ["NODE", "STATUS", "CHECKS", "FAILING"],
      (answers) =>
        answers.map(({ node, value: { ok, checks } }) => {
          const failing = checks.filter((check) => !check.ok).map((check) => check.name);
          const passed = `${checks.length - failing.length}/${checks.length}`;
          return [node, ok ? "healthy" : "unhealthy", passed, failing.join(",") || undefined];
        }),
    );
    return results.some((result) => result.ok && !result.value.ok) ? 1 : code;
  },
};

function podRow(node: string, { metadata, spec, status }: Pod): Row {
  const containers = status?.containerStatuses ?? [];
  const ready = `${containers.filter((container) => container.ready).length}/${spec.containers.length}`;
  const trouble = containers.map(({ state }) => state?.waiting?.reason ?? state?.terminated?.reason).find(Boolean);
  const state = metadata.deletionTimestamp ? "Terminating" : status?.reason ?? trouble ?? status?.phase;
  const restarts = containers.reduce((sum, container) => sum + container.restartCount, 0);
  return [node, metadata.namespace, metadata.name, ready, state, restarts, age(status?.startTime), status?.podIP];
}

export const pods: Command = {
  flags: ["namespace"],
  maxOperands: 0,
  async run(invocation) {
    const results = await invocation.target.each(async (kubelet) => {
      const list = await kubelet.pods();
      return { ...list, items: select(list.items, invocation.flags.namespace, (pod) => pod.metadata) };
    });
    const header = ["NODE", "NAMESPACE", "NAME", "READY", "STATUS", "RESTARTS", "AGE", "IP"];
    return await report(
      invocation,
      results,
      header,
      (answers) => answers.flatMap(({ node, value }) => value.items.map((pod) => podRow(node, pod))),
    );
  },
};

function usage({ cpu, memory, network }: ResourceStats & { network?: NetworkStats }, disk: FsStats | undefined): Row {
  const sizes = [memory?.workingSetBytes, disk?.usedBytes, network?.rxBytes, network?.txBytes];
  return [millicores(cpu?.usageNanoCores), ...sizes.map(binarySize)];
}

export const stats: Command = {
  flags: ["namespace"],
  maxOperands: 0,
  async run(invocation) {
    const results = await invocation.target.each(async (kubelet) => {
      const summary = await kubelet.statsSummary();
      return { ...summary, pods: select(summary.pods, invocation.flags.namespace, (pod) => pod.podRef) };
    });
    const header = ["NODE", "NAMESPACE", "POD", "CPU", "MEMORY", "DISK", "RECEIVED", "SENT"];
    return await report(invocation, results, header, (answers) =>
      answers.flatMap(({ node, value }) => [
        [node, undefined, "(whole node)", ...usage(value.node, value.node.fs)],
        ...value.pods.map((
          pod,
        ) => [node, pod.podRef.namespace, pod.podRef.name, ...usage(pod, pod["ephemeral-storage"])]),
      ]));
  },
};

/** JSON has no NaN or infinity, so they are written as Prometheus spells them. */
function portable(value: number): number | string {
  return Number.isFinite(value) ? value : Number.isNaN(value) ? "NaN" : value > 0 ? "+Inf" : "-Inf";
}

export const metrics: Command = {
  flags: ["match"],
  maxOperands: 1,
  async run(invocation) {
    const endpoint = choice("the metrics page", invocation.operands[0], METRICS_ENDPOINTS);
    const results = await invocation.target.each(async (kubelet) => {
      const families = [];
      for await (const family of kubelet.metrics(endpoint)) {
        const samples = family.samples.filter(({ name }) => name.includes(invocation.flags.match ?? ""))
          .map((sample) => ({ ...sample, value: portable(sample.value) }));
        if (samples.length > 0) families.push({ ...family, samples });
      }
      return families;
    });
    const pairs = (labels: Record<string, string>) =>
      Object.entries(labels).filter(([, text]) => text).map(([name, text]) => `${name}=${JSON.stringify(text)}`);
    return await report(
      invocation,
      results,
      ["NODE", "METRIC", "VALUE", "LABELS"],
      (answers) =>
        answers.flatMap(({ node, value }) =>
          value.flatMap((family) => family.samples).map((it) => [node, it.name, it.value, pairs(it.labels).join(",")])
        ),
    );
  },
};

function settings(value: unknown, path: string[]): [string, string][] {
  if (isObject(value) && path.length < 8) {
    return Object.entries(value).flatMap(([key, it]) => settings(it, [...path, key]));
  }
  return [[path.join("."), typeof value === "string" ? value : JSON.stringify(value)]];
}

export const config: Command = {
  flags: [],
  maxOperands: 0,
  async run(invocation) {
    const results = await invocation.target.each((kubelet) => kubelet.configz());
    return await report(
      invocation,
      results,
      ["NODE", "SETTING", "VALUE"],
      (answers) =>
        answers.flatMap(({ node, value }) =>
          settings(value, []).sort(([a], [b]) => byName(a, b)).map((it) => [node, ...it])
        ),
    );
  },
};
