import { assertEquals, assertRejects } from "#assert";
import { fixture } from "../testdata/fixture.ts";
import { VirtualClock } from "../testing.ts";
import { Limiter } from "./limiter.ts";

const never = new AbortController().signal;

Deno.test("the client sends five requests a second, which a throttling host accepts", async () => {
  await using f = await fixture({ rateLimit: true });
  for (let i = 0; i < 6; i++) {
    await f.imds.getScheduledEvents();
    await f.imds.getCompute({ read: "force-refresh" });
  }
  assertEquals(f.times(), [...Array(5).fill(0), ...Array(5).fill(1.05), 2.1, 2.1]);
});

Deno.test("tokens have their own limit of twenty a second", async () => {
  await using f = await fixture({ rateLimit: true });
  for (let i = 0; i < 21; i++) {
    await f.imds.getToken(`api://${i}`);
  }
  assertEquals(f.times(), [...Array(20).fill(0), 1.05]);
});

Deno.test("at most five token requests run at once", async () => {
  const full = Promise.withResolvers<void>();
  let running = 0;
  let most = 0;
  let timer: unknown;
  await using f = await fixture({
    async issueToken() {
      most = Math.max(most, ++running);
      if (running === 5) {
        timer ??= setTimeout(full.resolve, 30);
      }
      await full.promise;
      running--;
      return "token";
    },
  });
  await Promise.all(Array.from({ length: 12 }, (_, i) => f.imds.getToken(`api://${i}`)));
  assertEquals(most, 5);
});

Deno.test("Limiter keeps order under a burst, and an aborted request takes no slot", async () => {
  const clock = new VirtualClock(0);
  const limiter = new Limiter(clock, 2);
  const start = (signal: AbortSignal) => limiter.run(signal, () => Promise.resolve(clock.now()));
  const controller = new AbortController();
  const first = [start(never), start(never)];
  const aborted = start(controller.signal);
  const rest = [start(never), start(never), start(never)];
  controller.abort();
  await assertRejects(() => aborted, DOMException);
  assertEquals(await Promise.all([...first, ...rest]), [0, 0, 1050, 1050, 2100]);
});
