import type { LogOptions } from "../calls/container_logs.ts";
import { LogPosition } from "../calls/log_position.ts";
import { hasReason, isTimeout } from "../errors.ts";
import { lineBlocks, linesOf } from "../transport/lines.ts";
import type { Run } from "./containers.ts";

/** A log that stays silent this long is opened again, in case its file was rotated under the kubelet. */
export const REOPEN_AFTER_MS = 30_000;

/** One container's log: how to open it, and where its lines go. */
export interface LogChannel {
  open(options: LogOptions): Promise<ReadableStream<Uint8Array>>;
  /** Takes lines that start with their times, and resolves when there is room for more. */
  deliver(lines: string[]): Promise<void>;
}

export type LogStart = Pick<LogOptions, "sinceMs" | "sinceTime" | "tailLines">;

/**
 * Reads one container's log again and again, across its runs, and delivers each line once. Runs do not overlap in
 * time, so one position serves them all.
 */
export class LogCursor {
  readonly #channel: LogChannel;
  readonly #position = new LogPosition();
  readonly #createdAt = performance.now();
  readonly #start: LogStart;
  /** Whether the next read is the first, of a run that began before the call. Only that one has a tail. */
  #joinsRun: boolean;
  /** When the run that was joined began. Earlier runs are not wanted. */
  #joinedRunStart: string | undefined;
  /** A last line with no newline, which a broken connection may have cut short. */
  #unfinished = "";

  constructor(channel: LogChannel, start: LogStart, joinsRun: boolean) {
    this.#channel = channel;
    this.#start = start;
    this.#joinsRun = joinsRun;
  }

  /** Delivers what is new, until the latest run ends or has been silent for a while. */
  async read(run: Run, signal: AbortSignal): Promise<void> {
    const options = { timestamps: true, follow: run.running, idleTimeoutMs: REOPEN_AFTER_MS, signal };
    if (this.#joinsRun && this.#start.tailLines === 0) {
      await this.#skipToEnd(signal);
      this.#joined(run);
    }
    if (this.#joinsRun) {
      const body = await this.#channel.open({ ...options, ...this.#start });
      this.#joined(run);
      return await this.#consumeLatest(body, run);
    }
    // The container may restart at any moment. With the current log opened first, no run can fall between the two.
    const current = await this.#channel.open({ ...options, ...this.#since() });
    try {
      await this.#readPreviousRun(signal);
    } catch (error) {
      await current.cancel().catch(() => {});
      throw error;
    }
    await this.#consumeLatest(current, run);
  }

  /** Delivers a last line that had no newline. It is for when the log cannot be read again. */
  async flush(): Promise<void> {
    await this.#deliverNew(this.#unfinished);
  }

  #joined(run: Run): void {
    this.#joinsRun = false;
    this.#joinedRunStart = run.startedAt;
  }

  /** Takes the position from the log's last line, so that no clock has to agree with the node's. */
  async #skipToEnd(signal: AbortSignal): Promise<void> {
    for await (const block of lineBlocks(await this.#channel.open({ timestamps: true, tailLines: 1, signal }))) {
      linesOf(block).forEach((line) => this.#position.advance(line));
    }
  }

  #since(): LogStart {
    const { sinceMs, sinceTime } = this.#start;
    const position = this.#position.rewind();
    if (position === undefined && sinceMs !== undefined) {
      return { sinceMs: sinceMs + performance.now() - this.#createdAt };
    }
    return { sinceTime: position ?? sinceTime ?? this.#joinedRunStart };
  }

  async #readPreviousRun(signal: AbortSignal): Promise<void> {
    try {
      const options = { timestamps: true, previous: true, idleTimeoutMs: REOPEN_AFTER_MS, signal };
      await this.#consume(await this.#channel.open({ ...options, ...this.#since() }), true);
    } catch (error) {
      // This is the kubelet's answer when there has been no earlier run.
      if (!hasReason(error, "BadRequest")) {
        throw error;
      }
    }
  }

  async #consumeLatest(body: ReadableStream<Uint8Array>, run: Run): Promise<void> {
    try {
      await this.#consume(body, !run.running);
    } catch (error) {
      // Silence is no failure in a container that is running. The next read opens its log again.
      if (!run.running || !isTimeout(error)) {
        throw error;
      }
    }
  }

  async #consume(body: ReadableStream<Uint8Array>, runHasEnded: boolean): Promise<void> {
    this.#position.rewind();
    for await (const block of lineBlocks(body)) {
      if (runHasEnded || block.endsWith("\n")) {
        await this.#deliverNew(block);
      } else {
        this.#unfinished = block;
      }
    }
  }

  async #deliverNew(block: string): Promise<void> {
    const lines = linesOf(block).filter((line) => {
      const text = this.#position.advance(line);
      // A line with no time is the kubelet's own, such as its notice that a run's log has been removed.
      return text !== undefined && text !== line;
    });
    if (lines.length > 0) {
      this.#unfinished = "";
      await this.#channel.deliver(lines);
    }
  }
}
