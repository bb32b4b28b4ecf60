import type { ContainerRef, Pod } from "../api/objects.ts";
import { wholeNumber } from "../api/paths.ts";
import { type LogOptions, logQuery, podLog } from "../calls/container_logs.ts";
import { KubeletError } from "../errors.ts";
import { type CallOptions, Deadline } from "../transport/deadline.ts";
import { lineBlocks, linesOf } from "../transport/lines.ts";
import { allContainers, defaultContainer, latestRun } from "./containers.ts";
import { PodSetFollower } from "./follow_pods.ts";
import type { LogChannel } from "./log_cursor.ts";
import { type ListPodsOptions, type PodAccess, type PodQuery, refOf } from "./source.ts";
import { watchPods } from "./watch.ts";

/** One line of a container's log, with its source. */
export interface LogLine extends ContainerRef {
  /** The pod's node. */
  node: string;
  /** When the container runtime received the line, as RFC 3339 text. */
  time: string;
  /** The line, without its ending. */
  line: string;
}

/** Options of {@linkcode PodClient.mergedLogs}. */
export interface MergedLogOptions extends CallOptions {
  /**
   * Which containers of each pod: all, the default one, or those with these names.
   *
   * @default {"all"}
   */
  containers?: "all" | "default" | readonly string[] | undefined;
  /**
   * Go on with new output, new runs and new pods.
   *
   * @default {false}
   */
  follow?: boolean | undefined;
  /**
   * Read each container's last run instead of this one. It cannot be followed.
   *
   * @default {false}
   */
  previous?: boolean | undefined;
  /** Start this long ago, rounded up to whole seconds. Default: from the start. */
  sinceMs?: number | undefined;
  /** Start at this time, in place of `sinceMs`. */
  sinceTime?: Date | string | undefined;
  /** Start each log this many lines from its end. A container that starts later is read whole. Default: all. */
  tailLines?: number | undefined;
  /**
   * With `follow`: the most running containers. One more ends the call with `TooLarge`.
   *
   * @default {50}
   */
  maxStreams?: number | undefined;
  /**
   * Told of each failure that the call outlives, with the container if it is one's. With `follow`, these are the
   * failures that are retried. Without it, a log that cannot be read is passed over.
   * Default: retries are silent, and without `follow` the first failure is thrown.
   */
  onError?: ((error: KubeletError, container: ContainerRef | undefined) => void) | undefined;
}

/** Options of {@linkcode KubeletClient.podLogs}. */
export interface PodLogsOptions extends MergedLogOptions, ListPodsOptions {}

function chosenContainers(pod: Pod, { containers = "all" }: MergedLogOptions): string[] {
  if (containers === "default") {
    return [defaultContainer(pod)];
  }
  const names = allContainers(pod).map(({ name }) => name);
  return containers === "all" ? names : names.filter((name) => containers.includes(name));
}

async function openLog(
  access: PodAccess,
  pod: Pod,
  container: string,
  options: LogOptions,
): Promise<ReadableStream<Uint8Array>> {
  const ref = { ...refOf(pod), container };
  if (access.apiServer) {
    return (await podLog(access.apiServer, ref)(options)).body;
  }
  return await access.kubeletOf(pod).containerLogs(ref, options);
}

/** Splits each line from its time. A notice of the kubelet's own has none. */
function tagLines({ metadata, spec }: Pod, container: string, lines: string[]): LogLine[] {
  const { namespace, name: pod } = metadata;
  const node = spec.nodeName ?? "";
  return lines.map((text) => {
    const space = /^\d{4}-/.test(text) ? text.indexOf(" ") : -1;
    return { namespace, pod, container, node, time: text.slice(0, Math.max(space, 0)), line: text.slice(space + 1) };
  });
}

/** Reads the logs as they are now, one container after another. */
async function* readEach(access: PodAccess, query: PodQuery, options: MergedLogOptions): AsyncGenerator<LogLine[]> {
  const { previous, sinceMs, sinceTime, tailLines, signal, timeoutMs, onError } = options;
  const logOptions = { previous, sinceMs, sinceTime, tailLines, signal, timeoutMs, timestamps: true };
  const { items } = await access.source.list(query, options);
  for (const pod of items) {
    for (const container of chosenContainers(pod, options).filter((name) => latestRun(pod, name))) {
      try {
        for await (const block of lineBlocks(await openLog(access, pod, container, logOptions))) {
          yield tagLines(pod, container, linesOf(block));
        }
      } catch (error) {
        if (!onError || !(error instanceof KubeletError) || signal?.aborted) {
          throw error;
        }
        onError(error, { ...refOf(pod), container });
      }
    }
  }
}

/** Follows the logs side by side. Each stream waits until its last batch has been taken, which is the backpressure. */
async function* followAll(access: PodAccess, query: PodQuery, options: MergedLogOptions): AsyncGenerator<LogLine[]> {
  const { sinceMs, sinceTime, tailLines, timeoutMs, maxStreams = 50, onError } = options;
  const scope = new Deadline([options.signal], Infinity);
  const { signal } = scope;
  signal.throwIfAborted();
  const { readable, writable } = new TransformStream<LogLine[], LogLine[]>({
    start: (controller) => signal.addEventListener("abort", () => controller.error(signal.reason)),
  });
  const writer = writable.getWriter();
  const report = (error: unknown, container?: ContainerRef) => {
    if (error instanceof KubeletError && !signal.aborted) {
      onError?.(error, container);
    }
  };
  const channelOf = (pod: Pod, container: string): LogChannel => ({
    open: (logOptions) => openLog(access, pod, container, { ...logOptions, timeoutMs }),
    deliver: (lines) => writer.write(tagLines(pod, container, lines)),
  });
  const follower = new PodSetFollower({
    start: { sinceMs, sinceTime, tailLines },
    maxStreams,
    stopsWithPods: query.name !== undefined,
    signal,
    containersOf: (pod) => chosenContainers(pod, options),
    channelOf,
    onRetry: (error, pod, container) => report(error, { ...refOf(pod), container }),
    onFailure: (error) => scope.abort(error),
  });
  follower.follow(watchPods(access.source, query, { signal, timeoutMs }, report))
    .then(() => writer.close())
    .catch((error) => scope.abort(error));
  try {
    yield* readable;
  } finally {
    scope.abort(new KubeletError("Closed", "the logs are no longer read"));
  }
}

export async function* mergedLogs(
  access: PodAccess,
  query: PodQuery,
  options: MergedLogOptions,
): AsyncGenerator<LogLine, void> {
  // Wrong options must be refused even when no pod matches yet.
  logQuery(options);
  wholeNumber("maxStreams", options.maxStreams, 1);
  const { containers = "all", follow, previous } = options;
  if (containers !== "all" && containers !== "default" && !Array.isArray(containers)) {
    throw new TypeError(`Cannot use ${JSON.stringify(containers)} as containers: give "all", "default" or a list`);
  }
  if (follow && previous) {
    throw new TypeError("Cannot follow the previous logs of several containers: they have ended");
  }
  if (query.namespace !== undefined && query.name !== undefined) {
    // A listing by name is empty for a pod that does not exist, where a lookup says so.
    await access.source.get({ namespace: query.namespace, pod: query.name }, options);
  }
  for await (const batch of follow ? followAll(access, query, options) : readEach(access, query, options)) {
    for (const line of batch) {
      yield line;
    }
  }
}
