/** Runs an example as its README says to, so that it has no permission that the README does not name. */

const ROOT = new URL("..", import.meta.url);

export interface ExampleOptions {
  /** Its variables. Of ours, it inherits only those by which Deno finds its cache. */
  env: Record<string, string>;
  /** Text of the README's command, such as a placeholder host, and what to put in its place. */
  replace?: Record<string, string>;
}

/** An example that is serving on loopback. */
export interface RunningExample extends AsyncDisposable {
  url: string;
  /** Kills it without warning, as a platform may, and gives all that it printed. */
  kill(): Promise<string>;
}

/** An example ended before it listened. */
export class ExampleExited extends Error {
  constructor(readonly code: number, output: string) {
    super(`The example exited with ${code}: ${output}`);
  }
}

/** The text of the one block of a README, in a language, that holds `marker`. */
export function readmeBlock(example: string, language: string, marker: string): string {
  const readme = Deno.readTextFileSync(new URL(`examples/${example}/README.md`, ROOT));
  const blocks = [...readme.matchAll(/^```(\w+)\r?\n(.*?)^```/gms)]
    .filter(([, kind, text]) => kind === language && text!.includes(marker));
  if (blocks.length !== 1) {
    throw new Error(`The README of ${example} has ${blocks.length} blocks with "${marker}"`);
  }
  return blocks[0]![2]!;
}

function argumentsOf(example: string, replace: Record<string, string>): string[] {
  const block = readmeBlock(example, "sh", "deno run").replace(/\\\r?\n/g, "");
  // The README's port becomes whichever is free.
  const replacements = Object.entries({ "127.0.0.1:8000": "127.0.0.1:0", ...replace });
  return /deno (run .*)/.exec(block)![1]!.trim().split(/\s+/)
    .map((word) => replacements.reduce((text, [from, to]) => text.replace(from, () => to), word));
}

/** The running Deno, or the one in `EXAMPLE_DENO`. That may be npm's launcher, whose child would outlive a kill. */
function denoPath(): string {
  const other = Deno.env.get("EXAMPLE_DENO");
  if (!other) {
    return Deno.execPath();
  }
  const args = ["run", "--no-config", "data:text/javascript,console.log(Deno.execPath())"];
  return new TextDecoder().decode(new Deno.Command(other, { args, stderr: "inherit" }).outputSync().stdout).trim();
}

/** Resolves once the example listens. */
export async function startExample(example: string, { env, replace = {} }: ExampleOptions): Promise<RunningExample> {
  const inherited = Object.entries(Deno.env.toObject())
    .filter(([name]) =>
      /^(HOME|USERPROFILE|LOCALAPPDATA|SYSTEMROOT|PATH|XDG_CACHE_HOME|DENO_DIR|NPM_CONFIG_.*)$/i.test(name)
    );
  const child = new Deno.Command(denoPath(), {
    args: argumentsOf(example, replace),
    cwd: ROOT,
    clearEnv: true,
    env: {
      ...Object.fromEntries(inherited),
      DENO_SERVE_ADDRESS: "tcp:127.0.0.1:0",
      DENO_NO_UPDATE_CHECK: "1",
      NO_COLOR: "1",
      ...env,
    },
    stdin: "null",
    stdout: "piped",
    stderr: "piped",
  }).spawn();

  let output = "";
  const listening = Promise.withResolvers<string>();
  const collect = async (stream: ReadableStream<BufferSource>) => {
    for await (const text of stream.pipeThrough(new TextDecoderStream())) {
      output += text;
      const url = /Listening on (http:\S+)\/\s/.exec(output)?.[1];
      if (url) {
        listening.resolve(url);
      }
    }
  };
  const ended = Promise.all([child.status, collect(child.stdout), collect(child.stderr)])
    .then(([{ code }]) => listening.reject(new ExampleExited(code, output)));
  const kill = async () => {
    try {
      child.kill("SIGKILL");
    } catch { /* It has already ended. */ }
    await ended;
    return output;
  };
  const timer = setTimeout(kill, 60_000);
  const url = await listening.promise.finally(() => clearTimeout(timer));
  return { url, kill, [Symbol.asyncDispose]: async () => void await kill() };
}

/** A folder that is removed with its scope. */
export function temporaryFolder(): Disposable & { path: string } {
  const path = Deno.realPathSync(Deno.makeTempDirSync());
  return { path, [Symbol.dispose]: () => Deno.removeSync(path, { recursive: true }) };
}
