import type { Healthz } from "../calls/health.ts";
import { type Command, report } from "./command.ts";
import type { Row } from "./format.ts";

function row({ node, value: { ok, checks } }: { node: string; value: Healthz }): Row {
  const failing = checks.filter((check) => !check.ok).map((check) => check.name);
  const passed = `${checks.length - failing.length}/${checks.length}`;
  return [node, ok ? "healthy" : "unhealthy", passed, failing.join(",") || undefined];
}

export const command: Command = {
  flags: [],
  maxOperands: 0,
  async run(invocation) {
    const results = await invocation.target.each((kubelet) => kubelet.healthz());
    const header = ["NODE", "STATUS", "CHECKS", "FAILING"];
    const code = await report(invocation, results, header, (answers) => answers.map(row));
    return results.some((result) => result.ok && !result.value.ok) ? 1 : code;
  },
};
