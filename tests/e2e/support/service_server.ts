/** The `serve` command as a process of its own. */
import { eventually, freePort, Program } from "./program.ts";

const CLI = `${import.meta.dirname}/../../../packages/service-storage/cli.ts`;

export class ServiceServer implements AsyncDisposable {
  readonly url: string;
  readonly program: Program;

  /** `hosts` are those it may reach besides loopback. */
  constructor(flags: string[], hosts: string[] = []) {
    const port = freePort();
    this.url = `${flags.includes("--tls-cert-file") ? "https" : "http"}://127.0.0.1:${port}`;
    this.program = new Program(Deno.execPath(), [
      ..."run --unstable-kv --allow-read --allow-write --allow-env --allow-sys".split(" "),
      `--allow-net=${["127.0.0.1", "localhost", ...hosts]}`,
      ...[CLI, "--port", String(port), ...flags],
    ]);
  }

  static async start(flags: string[], hosts: string[] = []): Promise<ServiceServer> {
    const server = new ServiceServer(flags, hosts);
    await eventually("serve", () => server.program.output.includes("kubectl"), { timeoutMs: 30_000 }).catch(() => {
      throw new Error(`serve did not start: ${server.program.output}`);
    });
    return server;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.program.stop();
  }
}
