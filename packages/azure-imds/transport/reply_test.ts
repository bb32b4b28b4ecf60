import { assert, assertEquals, assertFalse } from "#assert";
import { inspect } from "node:util";
import { ImdsClient } from "../mod.ts";
import { assertFails, fixture, rawServer, SCOPE } from "../testdata/fixture.ts";
import { type ImdsFault, VirtualClock } from "../testing.ts";

const CALLS: Record<string, (imds: ImdsClient, timeoutMs?: number) => Promise<unknown>> = {
  "/metadata/instance": (imds, timeoutMs) => imds.getInstance({ timeoutMs }),
  "/metadata/loadbalancer": (imds, timeoutMs) => imds.getLoadBalancer({ timeoutMs }),
  "/metadata/identity/oauth2/token": (imds, timeoutMs) => imds.getToken(SCOPE, { timeoutMs }),
  "/metadata/scheduledevents": (imds, timeoutMs) => imds.getScheduledEvents({ timeoutMs }),
  "/metadata/attested/document": (imds, timeoutMs) => imds.getAttestedDocument({ timeoutMs }),
};

const BAD_REPLIES: [ImdsFault, string][] = [
  [{ body: "<!doctype html><h1>Sign in</h1>" }, "HTML"],
  [{ body: '{"compute": {"name": "no' }, "truncated or malformed JSON"],
  [{ body: "" }, "empty"],
  [{ body: "hello" }, "not JSON"],
  [{ body: [] }, "the reply is an array, expected an object"],
  [{ body: "null" }, "the reply is null"],
  [{ body: `{"x": ${"[".repeat(5000)}${"]".repeat(5000)}}` }, "deeper than 32 levels"],
  [{ endless: true }, "larger than the limit of 1 MiB"],
  [{ status: 302, headers: { location: "/metadata/versions" } }, "redirect"],
];

for (const [path, call] of Object.entries(CALLS)) {
  Deno.test(`bad replies from ${path} name the endpoint and the cause`, async () => {
    await using f = await fixture();
    for (const [fault, cause] of BAD_REPLIES) {
      f.simulator.inject(fault);
      const error = await assertFails(call(f.imds), "InvalidResponse", cause);
      assertEquals(error.endpoint, f.simulator.url + path);
      assert(error.message.includes(error.endpoint));
    }
    assertEquals(f.times().length, BAD_REPLIES.length, "nothing is retried or followed");
    f.simulator.inject({ hang: true });
    await assertFails(call(f.imds, 30), "Timeout", `${path} failed: no complete reply within 30 ms`);
  });
}

Deno.test("a field of the wrong type is named", async () => {
  await using f = await fixture();
  const cases: [unknown, string][] = [
    [{ compute: "x" }, "compute is a string, expected an object"],
    [{ compute: {} }, "compute.name is missing"],
    [{ compute: { name: "a", location: "b", zone: 1 } }, "compute.zone is a number, expected a string"],
    [{ network: { interface: {} } }, "network.interface is an object, expected an array"],
    [{ network: { interface: [null] } }, "network.interface[0] is null"],
    [
      { network: { interface: [{ ipv4: { ipAddress: [{ privateIpAddress: "10.0.0.256" }] } }] } },
      "ipAddress[0].privateIpAddress is not an IP",
    ],
  ];
  for (const [body, message] of cases) {
    f.simulator.inject({ body });
    await assertFails(f.imds.getInstance(), "InvalidResponse", message);
  }
});

Deno.test("a reply with a byte order mark and CRLF is read", async () => {
  await using f = await fixture();
  f.simulator.inject({ body: '\uFEFF{\r\n"compute": {"name": "é", "location": "b"}}\r\n' });
  assertEquals((await f.imds.getCompute()).name, "é");
});

Deno.test("a body that stalls times out, and its connection is closed", async () => {
  await using server = rawServer('HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\n{"compute"', { hold: true });
  await assertFails(new ImdsClient({ endpoint: server.url }).getCompute({ timeoutMs: 200 }), "Timeout");
  await Promise.all(server.served);
});

Deno.test("a fetch that ignores its signal still times out", async () => {
  const imds = new ImdsClient({ endpoint: "http://127.0.0.1:1", fetch: () => new Promise(() => {}) });
  await assertFails(imds.getCompute({ timeoutMs: 10 }), "Timeout");
});

Deno.test("an error body is quoted briefly, without control characters", async () => {
  await using f = await fixture();
  f.simulator.inject({ status: 403, body: `\x1b[2Jno\r\n${"way ".repeat(10_000)}` });
  const { message } = await assertFails(f.imds.getCompute(), "Refused", "([2Jno way");
  assert(message.length < 400 && !message.includes("\x1b"));
});

Deno.test("tokens never appear in errors or logs", async () => {
  const secret = "s3cr3t";
  const check = (error: unknown) => {
    const shown = inspect(error, { depth: 10, showHidden: true });
    assertFalse(shown.includes(secret), shown);
  };
  await using f = await fixture();
  const faults: ImdsFault[] = [
    { body: `{"access_token": "${secret}", "expi` },
    { body: `{"access_token": ${secret}}` },
    { body: { access_token: secret, expires_on: secret } },
    { body: { access_token: [secret], expires_on: "1" } },
    { body: { access_token: `${secret}\n`, expires_on: "1" } },
    { status: 400, body: secret },
    { status: 400, body: { access_token: secret, error: "bad", error_description: `issued ${secret}` } },
    { status: 500, times: 5, body: { error: `Bearer ${secret}`, error_description: `eyJhbGci.${secret}.sig` } },
  ];
  for (const fault of faults) {
    f.simulator.inject(fault);
    check(await f.imds.getToken(SCOPE).catch((error) => error));
  }
  check(f.warnings);
  for (
    const head of [
      "",
      "HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\n",
      "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n",
    ]
  ) {
    await using server = rawServer(`${head}{"access_token": "${secret}"`);
    const imds = new ImdsClient({ endpoint: server.url, clock: new VirtualClock() });
    check(await assertFails(imds.getToken(SCOPE), "Unreachable"));
  }
});
