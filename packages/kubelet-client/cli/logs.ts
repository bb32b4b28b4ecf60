import { durationMs, integer } from "./arguments.ts";
import type { Command } from "./command.ts";
import { findContainer } from "./find_pod.ts";

/** A followed log that stays silent this long is opened again, in case its file was rotated under the kubelet. */
const REOPEN_AFTER_MS = 30_000;

export const logs: Command = {
  flags: ["container", "follow", "tail", "since", "previous", "timestamps"],
  maxOperands: 1,
  async run(invocation) {
    const { flags, json, stdout, signal } = invocation, { follow, previous, timestamps } = flags;
    const start = { tailLines: integer("--tail", flags.tail, 0), sinceMs: durationMs("--since", flags.since) };
    const [kubelet, container] = await findContainer(invocation);
    const options = { ...start, follow, previous, timestamps: timestamps || json, signal };
    if (!follow && !json) {
      for await (const chunk of await kubelet.containerLogs(container, options)) await stdout.write(chunk);
      return 0;
    }
    const resume = follow ? { resume: true, idleTimeoutMs: REOPEN_AFTER_MS } : {};
    for await (const line of kubelet.containerLogLines(container, { ...options, ...resume })) {
      const [time = ""] = line.split(" ", 1);
      await stdout.write(`${json ? JSON.stringify({ time, line: line.slice(time.length + 1) }) : line}\n`);
    }
    return 0;
  },
};
