import { assertEquals, assertRejects } from "#assert";
import { KubeletError } from "../errors.ts";
import { cachedLogin } from "./login.ts";

const { signal } = new AbortController();

/** Logins that give the tokens 1, 2 and so on. */
function counting(expiresAt = Infinity) {
  let count = 0;
  return cachedLogin(() => Promise.resolve({ token: String(++count), expiresAt }));
}

/** Logins that the test finishes by hand. */
function manual() {
  const logins: { signal: AbortSignal; finish(token: string): void }[] = [];
  const provider = cachedLogin((signal) =>
    new Promise((resolve, reject) => {
      signal.addEventListener("abort", () => reject(signal.reason));
      logins.push({ signal, finish: (token) => resolve({ token, expiresAt: 0 }) });
    })
  );
  return { provider, logins };
}

Deno.test("credentials are kept until they expire", async () => {
  for (const [expiresAt, token] of [[Date.now() + 60_000, "1"], [Date.now() - 1, "2"]] as const) {
    const provider = counting(expiresAt);
    await provider({ signal });
    assertEquals((await provider({ signal })).token, token);
  }
});

Deno.test("refused credentials are replaced once, however many calls report them", async () => {
  const provider = counting();
  const refused = await provider({ signal });
  const together = await Promise.all([provider({ signal, refused }), provider({ signal, refused })]);
  const late = await provider({ signal, refused });
  assertEquals([...together, late].map(({ token }) => token), ["2", "2", "2"]);
});

Deno.test("a failed login is tried again by the next call", async () => {
  const outcomes = [() => Promise.reject(new Error("offline")), () => Promise.resolve({ token: "t", expiresAt: 0 })];
  const provider = cachedLogin(() => outcomes.shift()!());
  await assertRejects(() => provider({ signal }), Error, "offline");
  assertEquals((await provider({ signal })).token, "t");
});

Deno.test("a login is aborted only when every call that waits for it has been", async () => {
  const { provider, logins } = manual();
  const controllers = [new AbortController(), new AbortController()];
  const calls = controllers.map(({ signal }) => provider({ signal }));
  const aborted = [];
  for (const [index, controller] of controllers.entries()) {
    controller.abort();
    await assertRejects(() => calls[index]!);
    aborted.push(logins.map((login) => login.signal.aborted));
  }
  assertEquals(aborted, [[false], [true]]);
});

Deno.test("a renewal outlives a call that timed out, and serves the next", async () => {
  const { provider, logins } = manual();
  const first = provider({ signal });
  logins[0]!.finish("1");
  await first;
  await assertRejects(() => provider({ signal: AbortSignal.abort(new KubeletError("Timeout", "too slow")) }));
  const next = provider({ signal });
  logins[1]!.finish("2");
  assertEquals([(await next).token, logins.length], ["2", 2]);
});
