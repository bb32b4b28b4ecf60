import type { ContainerRef } from "../api/objects.ts";
import { containerPath, timestamp, wholeNumber } from "../api/paths.ts";
import { hasReason } from "../errors.ts";
import { positive, sleep } from "../transport/deadline.ts";
import type { Call, Caller, StreamOptions } from "./caller.ts";
import { lineBlocks, linesOf } from "./lines.ts";
import { LogPosition } from "./log_position.ts";

/** The waits before each try at reopening a log whose kubelet is away. */
const RETRY_WAITS_MS = [100, 400, 1000, 2000, 4000, 7500, 15_000];
/** A log that stayed open this long was working, even if it said nothing. */
const STEADY_MS = 10_000;

/** Options of {@linkcode Kubelet.containerLogs}. */
export interface LogOptions extends StreamOptions {
  /** Go on with new output until the container ends. Default: `false`. */
  follow?: boolean | undefined;
  /** Read the container's last run instead of this one. Default: `false`. */
  previous?: boolean | undefined;
  /** Start this long ago, rounded up to whole seconds. Default: from the start. */
  sinceMs?: number | undefined;
  /** Start at this time, in place of `sinceMs`. */
  sinceTime?: Date | string | undefined;
  /** Start each line with its time. Default: `false`. */
  timestamps?: boolean | undefined;
  /** Start this many lines from the end. Default: all. */
  tailLines?: number | undefined;
  /** Stop after this much, even within a line. Default: no limit. */
  limitBytes?: number | undefined;
  /** Which output. Choosing one needs the kubelet's `PodLogsQuerySplitStreams` gate. Default: both. */
  stream?: "All" | "Stdout" | "Stderr" | undefined;
}

/** Options of {@linkcode Kubelet.containerLogLines}. */
export interface LogLineOptions extends LogOptions {
  /**
   * With `follow`: when the connection breaks or `idleTimeoutMs` passes, open the log again and go on after the last
   * line given. A kubelet that is away is tried for 30 s. Default: `false`.
   */
  resume?: boolean | undefined;
}

export function logCall(ref: ContainerRef, options: LogOptions): Call {
  const { follow, previous, timestamps, stream, sinceMs, sinceTime } = options;
  if (sinceMs !== undefined && sinceTime !== undefined) throw new TypeError("Cannot use both sinceMs and sinceTime");
  const query = {
    follow,
    previous,
    timestamps,
    stream,
    sinceSeconds: sinceMs === undefined ? undefined : Math.ceil(positive("sinceMs", sinceMs) / 1000),
    sinceTime: timestamp("sinceTime", sinceTime),
    tailLines: wholeNumber("tailLines", options.tailLines, 0),
    limitBytes: wholeNumber("limitBytes", options.limitBytes, 1),
  };
  return { path: `/containerLogs/${containerPath(ref)}`, query };
}

async function* resumedLines(caller: Caller, ref: ContainerRef, options: LogOptions): AsyncGenerator<string, void> {
  const position = new LogPosition();
  let openedAt: Date | undefined;
  for (let failures = 0;;) {
    // Until a line has come, a start that is relative to the end or to now must not move with each try.
    const relative = options.tailLines !== undefined || options.sinceMs !== undefined;
    const sinceTime = position.rewind() ?? (relative ? openedAt : undefined);
    const start = sinceTime ? { sinceTime, sinceMs: undefined, tailLines: undefined } : {};
    let readingSince: number | undefined;
    try {
      const { body, headers } = await caller.stream(logCall(ref, { ...options, ...start, timestamps: true }), options);
      readingSince = Date.now();
      openedAt ??= new Date(Date.parse(headers.get("date") ?? "") || Date.now());
      for await (const block of lineBlocks(body)) {
        for (const line of linesOf(block)) {
          const text = position.advance(line);
          if (text === undefined) continue;
          failures = 0;
          yield options.timestamps ? line : text;
        }
      }
      return;
    } catch (error) {
      // A kubelet that has just restarted may not yet know the pod, or the state of its containers.
      const passing = hasReason(error, "Timeout", "ConnectionLost", "Unreachable", "TlsFailed", "ServerError") ||
        (failures > 0 && hasReason(error, "NotFound", "BadRequest"));
      const wentIdle = readingSince !== undefined && hasReason(error, "Timeout");
      if (wentIdle || Date.now() - (readingSince ?? Infinity) > STEADY_MS) failures = 0;
      if (!openedAt || !passing || failures === RETRY_WAITS_MS.length) throw error;
      if (!wentIdle) await sleep(RETRY_WAITS_MS[failures++]!, options.signal);
    }
  }
}

export async function* logLines(
  caller: Caller,
  ref: ContainerRef,
  options: LogLineOptions,
): AsyncGenerator<string, void> {
  const call = logCall(ref, options);
  if (options.resume && (!options.follow || options.limitBytes !== undefined)) {
    throw new TypeError("Cannot resume a log without follow, or with limitBytes");
  }
  try {
    if (options.resume) return yield* resumedLines(caller, ref, options);
    for await (const block of lineBlocks((await caller.stream(call, options)).body)) yield* linesOf(block);
  } catch (error) {
    throw caller.locate(error, call);
  }
}
