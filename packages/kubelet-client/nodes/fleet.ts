import type { Node } from "../api/objects.ts";
import { wholeNumber } from "../api/paths.ts";
import { KubeletError } from "../errors.ts";
import { abortable, Deadline, positive } from "../transport/deadline.ts";
import { nameOf } from "./node_getter.ts";

/** Options of {@linkcode KubeletClient.fleet}. */
export interface FleetOptions {
  /**
   * The most nodes that are being called, or whose results wait to be taken.
   *
   * @default {32}
   */
  concurrency?: number | undefined;
  /** The time allowed for each node, from its turn. Default: the client's, which is 30 s. */
  timeoutMs?: number | undefined;
  /** Aborts every call. The loop then throws the signal's reason. */
  signal?: AbortSignal | undefined;
  /**
   * Use the kubelets' read-only port.
   *
   * @default {false}
   */
  readOnly?: boolean | undefined;
}

/** What came of calling one node. */
export type FleetResult<T> =
  | { node: string; ok: true; value: T }
  | { node: string; ok: false; error: Error };

/** Runs `call` for each node, a few at a time, and yields each outcome as it comes. */
export async function* overFleet<T>(
  nodes: Iterable<string | Node>,
  call: (node: string | Node, signal: AbortSignal) => T | Promise<T>,
  { concurrency = 32, timeoutMs, signal }: FleetOptions & { timeoutMs: number },
): AsyncGenerator<FleetResult<T>, void> {
  if (typeof nodes === "string") {
    throw new TypeError("Cannot call the fleet: give a list of nodes, not one name");
  }
  wholeNumber("concurrency", concurrency, 1);
  positive("timeoutMs", timeoutMs);
  const waiting = nodes[Symbol.iterator]();
  const running = new Set<Deadline>();
  const results: FleetResult<T>[] = [];
  let wake = () => {};

  async function visit(target: string | Node, node: string): Promise<void> {
    const expired = () => new KubeletError("Timeout", `no result within ${timeoutMs} ms`, { node });
    const deadline = new Deadline([], timeoutMs, expired);
    running.add(deadline);
    try {
      const value = await abortable(call(target, deadline.signal), deadline.signal);
      results.push({ node, ok: true, value });
    } catch (error) {
      results.push({ node, ok: false, error: error instanceof Error ? error : new Error(String(error)) });
    }
    deadline.release();
    running.delete(deadline);
    wake();
  }
  const stop = () => {
    for (const deadline of running) {
      deadline.abort(new KubeletError("Closed", "the fleet call was ended"));
    }
  };

  signal?.addEventListener("abort", stop);
  try {
    while (true) {
      signal?.throwIfAborted();
      while (running.size + results.length < concurrency) {
        const next = waiting.next();
        if (next.done) {
          break;
        }
        visit(next.value, nameOf(next.value));
      }
      const result = results.shift();
      if (result) {
        yield result;
      } else if (running.size > 0) {
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
      } else {
        return;
      }
    }
  } finally {
    signal?.removeEventListener("abort", stop);
    stop();
    waiting.return?.();
  }
}
