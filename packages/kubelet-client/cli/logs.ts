import type { ContainerRef } from "../api/objects.ts";
import { timestamp } from "../api/paths.ts";
import { KubeletError } from "../errors.ts";
import { allContainers } from "../pods/containers.ts";
import { REOPEN_AFTER_MS } from "../pods/log_cursor.ts";
import type { LogLine, MergedLogOptions } from "../pods/merged_logs.ts";
import { count, durationMs, forbid, tailLines, UsageError } from "./arguments.ts";
import { type Command, complain, type Invocation, print } from "./command.ts";
import { chooseContainer, findPod } from "./find_pod.ts";
import { printLines } from "./line_printer.ts";
import { listOptions, listPods } from "./select_pods.ts";

/** kubectl's default tail when pods are chosen by a selector. */
const SELECTOR_TAIL_LINES = 10;

type Start = Pick<MergedLogOptions, "follow" | "previous" | "sinceMs" | "sinceTime" | "tailLines" | "signal">;

function prefixOf({ flags }: Invocation, { namespace, pod, container }: ContainerRef): string {
  if (!flags.prefix) {
    return "";
  }
  return `[${flags["all-namespaces"] ? `${namespace}/` : ""}pod/${pod}/${container}] `;
}

async function printOne(invocation: Invocation, start: Start): Promise<number> {
  const { flags, operands, json, stdout } = invocation;
  const { pod, client } = await findPod(invocation, operands[0]);
  const container = await chooseContainer(invocation, pod);
  const options = { ...start, container, timestamps: flags.timestamps || json };
  if (!flags.follow && !flags.prefix && !json) {
    await print(await client.logs(options), stdout);
    return 0;
  }
  const prefix = prefixOf(invocation, { ...client.ref, container });
  const format = (text: string) => {
    if (!json) {
      return prefix + text;
    }
    const [time = ""] = text.split(" ", 1);
    return JSON.stringify({ time, line: text.slice(time.length + 1) });
  };
  const resume = flags.follow ? { resume: true, idleTimeoutMs: REOPEN_AFTER_MS } : {};
  await printLines(client.logLines({ ...options, ...resume }), format, stdout);
  return 0;
}

async function printMerged(
  invocation: Invocation,
  start: Start,
  open: (options: MergedLogOptions) => AsyncIterable<LogLine>,
): Promise<number> {
  const { flags, json, stdout } = invocation;
  const named = flags.container === undefined ? "default" : [flags.container];
  let failures = 0;
  const onError = (error: KubeletError) => {
    failures++;
    complain(invocation, error).catch(() => {});
  };
  const format = (line: LogLine) => {
    if (json) {
      return JSON.stringify(line);
    }
    return `${prefixOf(invocation, line)}${flags.timestamps && line.time ? `${line.time} ` : ""}${line.line}`;
  };
  const maxStreams = count(flags, "max-log-requests");
  const lines = open({ ...start, containers: flags["all-containers"] ? "all" : named, maxStreams, onError });
  await printLines(lines, format, stdout);
  // A follow has tried again after each of its failures.
  return failures > 0 && !flags.follow ? 1 : 0;
}

async function printSelected(invocation: Invocation, start: Start): Promise<number> {
  const { flags: { container, follow }, target } = invocation;
  const client = await target.client();
  // A mistyped selector or container would otherwise print nothing, and say nothing.
  const pods = await listPods(invocation);
  const names = new Set(pods.flatMap(allContainers).map(({ name }) => name));
  if (container !== undefined && pods.length > 0 && !names.has(container)) {
    throw new KubeletError(
      "NotFound",
      `Cannot find the container ${container}: the pods have ${[...names].join(", ")}`,
    );
  }
  if (pods.length === 0 && !follow) {
    return 0;
  }
  return await printMerged(invocation, start, (options) => client.podLogs({ ...options, ...listOptions(invocation) }));
}

export const command: Command = {
  flags: [
    "namespace",
    "all-namespaces",
    "container",
    "all-containers",
    "follow",
    "tail",
    "since",
    "since-time",
    "previous",
    "timestamps",
    "prefix",
    "max-log-requests",
  ],
  maxOperands: 1,
  selectsPods: true,
  async run(invocation) {
    const { flags, operands, target, signal } = invocation;
    const bySelector = flags.selector !== undefined && !target.isExplicit;
    if (bySelector && operands.length > 0) {
      throw new UsageError("give a pod or -l, not both");
    }
    if (!bySelector) {
      forbid(flags, ["all-namespaces"], "needs -l, and no node target");
    }
    if (flags["all-containers"]) {
      forbid(flags, ["container"], "contradicts --all-containers");
    }
    if (flags.since !== undefined) {
      forbid(flags, ["since-time"], "contradicts --since");
    }
    const start = {
      follow: flags.follow,
      previous: flags.previous,
      sinceMs: durationMs("--since", flags.since),
      sinceTime: timestamp("--since-time", flags["since-time"]),
      tailLines: bySelector ? tailLines(flags, SELECTOR_TAIL_LINES) : tailLines(flags),
      signal,
    };
    if (bySelector) {
      return await printSelected(invocation, start);
    }
    if (!flags["all-containers"]) {
      return await printOne(invocation, start);
    }
    const { client } = await findPod(invocation, operands[0]);
    return await printMerged(invocation, start, (options) => client.mergedLogs(options));
  },
};
