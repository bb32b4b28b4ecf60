import { eventually, freePort, Program } from "../support/program.ts";

/** Azurite's blob service on loopback, in memory and without telemetry, holding the given accounts. */
export async function startAzurite(
  accounts: { name: string; key: string }[],
): Promise<AsyncDisposable & { url: string }> {
  const command = Deno.env.get("AZURITE_BLOB");
  if (!command || !Deno.env.get("KUBE_TS_ISOLATED")) {
    throw new Error("Start this suite with its run.sh");
  }
  const port = freePort();
  // The SDK may be newer than the emulator.
  const flags = ["--disableTelemetry", "--inMemoryPersistence", "--skipApiVersionCheck", "--silent"];
  const program = new Program(command, ["--blobHost", "127.0.0.1", "--blobPort", String(port), ...flags], {
    AZURITE_ACCOUNTS: accounts.map(({ name, key }) => `${name}:${key}`).join(";"),
  });
  await eventually("Azurite", () => program.output.includes("successfully listens")).catch(async (cause) => {
    await program.stop();
    throw new Error(`Azurite did not start: ${program.output}`, { cause });
  });
  return { url: `http://127.0.0.1:${port}`, [Symbol.asyncDispose]: () => program[Symbol.asyncDispose]() };
}
