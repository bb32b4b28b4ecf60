import { assertEquals, assertRejects } from "#assert";
import { ImdsClient, type ImdsClientOptions, ImdsError, type ImdsErrorReason } from "../mod.ts";
import { ImdsSimulator, type ImdsSimulatorOptions, VirtualClock } from "../testing.ts";

export const START = Date.UTC(2030, 0, 1);
export const SCOPE = "https://vault.example/.default";

/** A client and a simulator on one virtual clock, talking over loopback HTTP. */
export async function fixture(simulated: ImdsSimulatorOptions = {}, options: ImdsClientOptions = {}) {
  const clock = new VirtualClock(START);
  const simulator = new ImdsSimulator({ clock, ...simulated });
  const warnings: string[] = [];
  const logger = { warn: (message: string) => void warnings.push(message) };
  const imds = new ImdsClient({ endpoint: (await simulator.listen()).url, clock, random: () => 0, logger, ...options });
  return {
    clock,
    simulator,
    imds,
    warnings,
    /** The seconds at which requests whose path holds `part` arrived. */
    times: (part = "") =>
      simulator.requests.filter(({ path }) => path.includes(part)).map(({ time }) => (time - START) / 1000),
    [Symbol.asyncDispose]: () => simulator.close(),
  };
}

export async function assertFails(
  call: Promise<unknown>,
  reason: ImdsErrorReason,
  includes?: string,
): Promise<ImdsError> {
  const error = await assertRejects(() => call, ImdsError, includes);
  assertEquals(error.reason, reason, error.message);
  return error;
}

/** An interface in wire shape, from `[private, public]` pairs. */
export function nic(macAddress: string, ...addresses: [string, string?][]) {
  const family = (v6: boolean) => ({
    ipAddress: addresses.filter(([ip]) => ip.includes(":") === v6)
      .map(([privateIpAddress, publicIpAddress = ""]) => ({ privateIpAddress, publicIpAddress })),
  });
  return { macAddress, ipv4: family(false), ipv6: family(true) };
}

/** A loopback server that answers each connection with `reply`, byte for byte, and hangs up unless told to `hold`. */
export function rawServer(reply: string, { hold = false } = {}) {
  const listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const served: Promise<void>[] = [];
  const answer = async (connection: Deno.Conn) => {
    try {
      await connection.read(new Uint8Array(4096));
      await connection.write(new TextEncoder().encode(reply));
      while (hold && await connection.read(new Uint8Array(4096)) !== null) {
        // Read until the client hangs up.
      }
    } catch { /* The client hung up first. */ }
    connection.close();
  };
  const accepting = (async () => {
    for await (const connection of listener) {
      served.push(answer(connection));
    }
  })();
  return {
    url: `http://127.0.0.1:${listener.addr.port}`,
    /** One promise per connection, which resolves when that has closed. */
    served,
    async [Symbol.asyncDispose]() {
      listener.close();
      await Promise.all([accepting, ...served]);
    },
  };
}

/** Starts Deno with no permission but network access to `endpoint`, if one is given. */
export function spawnDeno(args: string[], endpoint?: string, env: Record<string, string> = {}): Deno.ChildProcess {
  const permissions = endpoint ? [`--allow-net=${new URL(endpoint).host}`] : [];
  return new Deno.Command(Deno.execPath(), {
    args: ["run", "--quiet", "--no-prompt", "--no-config", ...permissions, ...args],
    env: { NO_COLOR: "1", DENO_NO_UPDATE_CHECK: "1", ...env },
    stdout: "piped",
    stderr: "piped",
  }).spawn();
}

export async function outputOf(child: Deno.ChildProcess) {
  const { code, stdout, stderr } = await child.output();
  return { code, stdout: new TextDecoder().decode(stdout), stderr: new TextDecoder().decode(stderr) };
}
