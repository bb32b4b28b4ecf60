/** One container's log as lines, resumed after a break if that is asked for. */
import { hasReason, isTransient } from "../errors.ts";
import { sleep } from "../transport/deadline.ts";
import { lineBlocks, linesOf } from "../transport/lines.ts";
import type { LogLineOptions, LogOpener, LogOptions, OpenedLog } from "./container_logs.ts";
import { LogPosition } from "./log_position.ts";

/** The waits before each try at reopening a log whose kubelet is away. */
const RETRY_WAITS_MS = [100, 400, 1000, 2000, 4000, 7500, 15_000];
/** A log that stayed open this long was working, even if it said nothing. */
const STEADY_MS = 10_000;

/** Throws if the kubelet is away. That tells a break which `pods/log` has hidden from the container's end. */
async function confirmEnd(open: LogOpener, { signal, timeoutMs }: LogOptions): Promise<void> {
  try {
    const { body } = await open({ signal, timeoutMs, tailLines: 0 });
    await body.cancel();
  } catch (error) {
    // A log also ends because its pod is deleted.
    if (!hasReason(error, "NotFound", "BadRequest")) {
      throw error;
    }
  }
}

/** The blocks of a followed log. A last line with no newline is given only if no break has cut it short. */
async function* confirmedBlocks(log: OpenedLog, open: LogOpener, options: LogOptions): AsyncGenerator<string, void> {
  let unfinished = "";
  try {
    for await (const block of lineBlocks(log.body)) {
      if (block.endsWith("\n")) {
        yield block;
      } else {
        unfinished = block;
      }
    }
  } catch (error) {
    throw log.locate(error);
  }
  if (log.hidesBreaks) {
    await confirmEnd(open, options);
  }
  yield unfinished;
}

async function* resumedLines(open: LogOpener, options: LogOptions): AsyncGenerator<string, void> {
  const position = new LogPosition();
  const startIsRelative = options.tailLines !== undefined || options.sinceMs !== undefined;
  let openedAt: Date | undefined;
  let failures = 0;
  while (true) {
    // Until a line has come, a start that is relative to the end or to now must not move with each try.
    const sinceTime = position.rewind() ?? (startIsRelative ? openedAt : undefined);
    const start = sinceTime ? { sinceTime, sinceMs: undefined, tailLines: undefined } : {};
    let readingSince: number | undefined;
    try {
      const log = await open({ ...options, ...start, timestamps: true });
      readingSince = Date.now();
      openedAt ??= new Date(Date.parse(log.headers.get("date") ?? "") || Date.now());
      for await (const block of confirmedBlocks(log, open, options)) {
        for (const line of linesOf(block)) {
          const text = position.advance(line);
          if (text !== undefined) {
            failures = 0;
            yield options.timestamps ? line : text;
          }
        }
      }
      return;
    } catch (error) {
      // A kubelet that has just restarted may not yet know the pod, or the state of its containers.
      const mayPass = isTransient(error) || (failures > 0 && hasReason(error, "NotFound", "BadRequest"));
      const wentIdle = readingSince !== undefined && hasReason(error, "Timeout");
      if (wentIdle || Date.now() - (readingSince ?? Infinity) > STEADY_MS) {
        failures = 0;
      }
      const waitMs = RETRY_WAITS_MS[failures];
      if (!openedAt || !mayPass || waitMs === undefined) {
        throw error;
      }
      if (!wentIdle) {
        failures++;
        await sleep(waitMs, options.signal);
      }
    }
  }
}

export async function* logLines(open: LogOpener, options: LogLineOptions): AsyncGenerator<string, void> {
  if (options.resume && (!options.follow || options.limitBytes !== undefined)) {
    throw new TypeError("Cannot resume a log without follow, or with limitBytes");
  }
  if (options.resume) {
    return yield* resumedLines(open, options);
  }
  const log = await open(options);
  try {
    for await (const block of lineBlocks(log.body)) {
      yield* linesOf(block);
    }
  } catch (error) {
    throw log.locate(error);
  }
}
