import type { ExecSession } from "../streams/session.ts";
import { forbid, UsageError } from "./arguments.ts";
import { type Command, type Invocation, print } from "./command.ts";
import { chooseContainer, findPod } from "./find_pod.ts";

/** How long a command may outlive its input before the user is told that it cannot see the input's end. */
const WARNING_DELAY_MS = 1000;

const NO_END_OF_INPUT =
  "warning: this kubelet cannot pass on the end of input; go through the API server if the command waits for it\n";

/** Feeds the session from stdin, until the returned function is called. */
function feed(session: ExecSession, { stdin, stderr, flags }: Invocation): () => void {
  const input = stdin(flags.tty === true);
  const writer = session.stdin.getWriter();
  let timer: ReturnType<typeof setTimeout> | undefined;
  let stopped = false;
  async function pump(): Promise<void> {
    for await (const chunk of input.chunks) {
      await writer.write(chunk);
    }
    await writer.close();
    if (!session.canCloseStdin && !stopped) {
      timer = setTimeout(() => stderr.write(NO_END_OF_INPUT).catch(() => {}), WARNING_DELAY_MS);
    }
  }
  pump().catch(() => {}); // The command may end without reading; its exit code tells.
  return () => {
    stopped = true;
    clearTimeout(timer);
    input.stop();
  };
}

export const command: Command = {
  flags: ["namespace", "container", "stdin", "tty"],
  maxOperands: 1,
  async run(invocation) {
    const { flags, operands, rest: words, json, stdout, stderr, signal } = invocation;
    const { stdin, tty } = flags;
    if (words.length === 0) {
      throw new UsageError("give the command after --, as in: exec web -- ls /");
    }
    if (json) {
      forbid(flags, ["tty"], "does not apply to -o json");
    }
    const { pod, client } = await findPod(invocation, operands[0]);
    const container = await chooseContainer(invocation, pod);
    const session = await client.exec(words, { container, stdin, tty, signal });
    const stopFeeding = stdin ? feed(session, invocation) : undefined;
    const stopSizing = tty ? invocation.watchSize((size) => session.resize(size).catch(() => {})) : undefined;
    try {
      if (json) {
        await stdout.write(`${JSON.stringify(await session.output(), null, 2)}\n`);
      } else {
        await Promise.all([print(session.stdout, stdout), print(session.stderr, stderr)]);
      }
      const code = await session.exitCode;
      // A Windows container's code can be a multiple of 256, which a Unix shell would read as success.
      const lowByte = code & 255;
      return code !== 0 && lowByte === 0 ? 1 : lowByte;
    } finally {
      stopFeeding?.();
      stopSizing?.();
    }
  },
};
