/** Starting, awaiting and ending real programs. */

/** A running program that can be killed and started again. */
export class Program implements AsyncDisposable {
  #child: Deno.ChildProcess | undefined;
  #ended: Promise<unknown> = Promise.resolve();
  /** The end of what it has printed. */
  output = "";

  constructor(readonly command: string, readonly args: string[], readonly env: Record<string, string> = {}) {
    this.start();
  }

  get pid(): number {
    if (!this.#child) {
      throw new Error(`${this.command} is not running`);
    }
    return this.#child.pid;
  }

  start(): void {
    const options = { args: this.args, env: this.env, stdin: "null", stdout: "piped", stderr: "piped" } as const;
    const child = new Deno.Command(this.command, options).spawn();
    this.#child = child;
    const collect = async (stream: ReadableStream<BufferSource>) => {
      for await (const text of stream.pipeThrough(new TextDecoderStream())) {
        this.output = (this.output + text).slice(-20_000);
      }
    };
    this.#ended = Promise.all([child.status, collect(child.stdout), collect(child.stderr)]);
  }

  /** Sends the signal and gives the exit code. */
  async stop(signal: Deno.Signal = "SIGKILL"): Promise<number | undefined> {
    const child = this.#child;
    this.#child = undefined;
    try {
      child?.kill(signal);
    } catch { /* It has already ended. */ }
    await this.#ended;
    return (await child?.status)?.code;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.stop();
  }
}

/** Polls until `probe` gives a truthy value without throwing. */
export async function eventually<T>(
  what: string,
  probe: () => T | Promise<T>,
  { timeoutMs = 60_000, intervalMs = 50 } = {},
): Promise<NonNullable<T>> {
  const deadline = Date.now() + timeoutMs;
  let cause: unknown;
  while (Date.now() < deadline) {
    try {
      const value = await probe();
      if (value) {
        return value;
      }
    } catch (error) {
      cause = error;
    }
    await new Promise((resolve) => setTimeout(resolve, intervalMs));
  }
  throw new Error(`Timed out waiting for ${what}`, { cause });
}

/** Runs a program to its end. */
export async function run(
  command: string,
  args: string[],
  { input = "", env = {} }: { input?: string; env?: Record<string, string> } = {},
): Promise<{ code: number; stdout: string; stderr: string }> {
  const child = new Deno.Command(command, { args, env, stdin: "piped", stdout: "piped", stderr: "piped" }).spawn();
  const [{ code, stdout, stderr }] = await Promise.all([
    child.output(),
    new Blob([input]).stream().pipeTo(child.stdin),
  ]);
  return { code, stdout: new TextDecoder().decode(stdout), stderr: new TextDecoder().decode(stderr) };
}

/** Runs a program that must succeed, and gives its standard output. */
export async function output(...call: Parameters<typeof run>): Promise<string> {
  const { code, stdout, stderr } = await run(...call);
  if (code !== 0) {
    throw new Error(`${call[0]} ${call[1].join(" ")} exited with ${code}: ${stderr}`);
  }
  return stdout;
}

/** A loopback port that nothing listens on. */
export function freePort(): number {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  return listener.addr.port;
}
