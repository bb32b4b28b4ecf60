import { assertEquals } from "#assert";
import { systemClock } from "../mod.ts";
import { assertFails, rawServer } from "../testdata/fixture.ts";
import { ImdsSimulator, VirtualClock } from "../testing.ts";
import { parseInvocation } from "./arguments.ts";
import { runCommand } from "./commands.ts";

const FIRST_REPLY_MS = 20;

/** Each wait is virtual, but also outlasts the limit on the first reply in real time. */
function slowClock() {
  const clock = new VirtualClock();
  return {
    now: () => clock.now(),
    async sleep(ms: number, signal?: AbortSignal) {
      await systemClock.sleep(2 * FIRST_REPLY_MS, signal);
      await clock.sleep(ms, signal);
    },
  };
}

for (const [status, times] of [[410, 1], [429, 2]] as const) {
  Deno.test(`a command follows the retry rules once the service has replied ${status}`, async () => {
    await using simulator = new ImdsSimulator();
    simulator.inject({ path: "/metadata/instance", status, times });
    const invocation = parseInvocation(["instance", "-o", "json", "--endpoint", "http://127.0.0.1:1"])!;
    const { log } = console;
    let printed = "";
    console.log = (text) => printed += text;
    try {
      await runCommand(invocation, { fetch: simulator.fetch, clock: slowClock(), firstReplyMs: FIRST_REPLY_MS });
    } finally {
      console.log = log;
    }
    assertEquals(JSON.parse(printed).compute.name, "node-0");
  });
}

for (const command of ["instance", "events"]) {
  Deno.test(`imds ${command} gives up soon where nothing replies`, async () => {
    await using silent = rawServer("", { hold: true });
    const invocation = parseInvocation([command, "--endpoint", silent.url])!;
    await assertFails(runCommand(invocation, { firstReplyMs: FIRST_REPLY_MS }), "Timeout", "no reply within 20 ms");
  });
}
