import type { ExecSession } from "../streams/session.ts";
import { forbid, UsageError } from "./arguments.ts";
import type { Command, Invocation } from "./command.ts";
import { findContainer } from "./find_pod.ts";
import type { Output } from "./terminal.ts";

/** How long a command may outlive its input before the user is told that it cannot see the input's end. */
const PATIENCE_MS = 1000;

async function copy(from: ReadableStream<Uint8Array>, to: Output): Promise<void> {
  for await (const chunk of from) await to.write(chunk);
}

/** Feeds the session from stdin, until the returned function is called. */
function feed(session: ExecSession, { stdin, stderr, flags }: Invocation): () => void {
  const input = stdin(flags.tty === true), writer = session.stdin.getWriter();
  let timer: ReturnType<typeof setTimeout> | undefined, stopped = false;
  const warning =
    "warning: this kubelet cannot pass on the end of input; go through the API server if the command waits for it\n";
  (async () => {
    for await (const chunk of input.chunks) await writer.write(chunk);
    await writer.close();
    if (!session.canCloseStdin && !stopped) {
      timer = setTimeout(() => stderr.write(warning).catch(() => {}), PATIENCE_MS);
    }
  })().catch(() => {}); // The command may end without reading; its exit code tells.
  return () => {
    stopped = true;
    clearTimeout(timer);
    input.stop();
  };
}

export const exec: Command = {
  flags: ["container", "stdin", "tty"],
  maxOperands: 1,
  async run(invocation) {
    const { flags, rest: command, json, stdout, stderr, signal } = invocation, { stdin, tty } = flags;
    if (command.length === 0) throw new UsageError("give the command after --, as in: exec default/web -- ls /");
    if (json) forbid(flags, ["tty"], "does not apply to -o json");
    const [kubelet, container] = await findContainer(invocation);
    const session = await kubelet.exec(container, command, { stdin, tty, signal });
    const stopFeeding = stdin ? feed(session, invocation) : undefined;
    const stopSizing = tty ? invocation.watchSize((size) => session.resize(size).catch(() => {})) : undefined;
    try {
      if (json) await stdout.write(`${JSON.stringify(await session.output(), null, 2)}\n`);
      else await Promise.all([copy(session.stdout, stdout), copy(session.stderr, stderr)]);
      const code = await session.exitCode;
      // A Windows container's code can be a multiple of 256, which a Unix shell would read as success.
      return code === 0 ? 0 : code & 255 || 1;
    } finally {
      stopFeeding?.();
      stopSizing?.();
    }
  },
};
