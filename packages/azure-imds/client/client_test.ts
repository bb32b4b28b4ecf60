import { assertEquals, assertThrows } from "#assert";
import { ImdsClient, type ImdsClientOptions } from "../mod.ts";
import { fixture, rawServer } from "../testdata/fixture.ts";
import { type ImdsFault, ImdsSimulator } from "../testing.ts";

/** The request that a client makes, caught before it can leave the process. */
async function firstRequest(options: ImdsClientOptions): Promise<Request> {
  const requests: Request[] = [];
  const { handler } = new ImdsSimulator();
  const fetch = (url: string, init: RequestInit) => {
    const request = new Request(url, init);
    requests.push(request);
    return handler(request);
  };
  await new ImdsClient({ ...options, fetch }).getCompute();
  return requests[0]!;
}

Deno.test("by default the client addresses the link-local service, by Microsoft's rules", async () => {
  const { url, headers, redirect } = await firstRequest({});
  assertEquals(url, "http://169.254.169.254/metadata/instance?api-version=2025-04-07&format=json");
  assertEquals([headers.get("metadata"), redirect], ["true", "manual"]);
});

Deno.test("an endpoint may end in a slash or in /metadata", async () => {
  for (const endpoint of ["http://[::1]:8/", "http://[::1]:8/metadata/", new URL("http://[::1]:8")]) {
    assertEquals((await firstRequest({ endpoint })).url.split("?")[0], "http://[::1]:8/metadata/instance");
  }
});

Deno.test("bad options are refused by name", () => {
  for (const endpoint of ["", "localhost:80", "ftp://localhost", "http://localhost/?a", "http://a:b@localhost"]) {
    assertThrows(() => new ImdsClient({ endpoint }), TypeError, "endpoint");
  }
  assertThrows(() => new ImdsClient({ timeoutMs: 0 }), RangeError, "timeoutMs");
  assertThrows(() => new ImdsClient({ attemptTimeoutMs: NaN }), RangeError, "attemptTimeoutMs");
  assertThrows(() => new ImdsClient({ apiVersion: "latest" }), TypeError, "apiVersion");
  assertThrows(() => new ImdsClient({ primaryAddress: "eth0" }), TypeError, "primaryAddress");
});

Deno.test("isOnAzure tells the service, even a busy one, from anything else, in one attempt", async () => {
  await using f = await fixture();
  assertEquals(await f.imds.isOnAzure(), true);
  const cases: [ImdsFault, boolean][] = [
    [{ status: 410 }, true],
    [{ status: 429 }, true],
    [{ status: 404 }, false],
    [{ status: 401 }, false],
    [{ status: 502 }, false],
    [{ body: "<html>" }, false],
    [{ body: { other: "cloud" } }, false],
  ];
  for (const [fault, expected] of cases) {
    f.simulator.inject(fault);
    assertEquals(await f.imds.isOnAzure(), expected);
  }
  assertEquals(f.times().length, cases.length + 1);
  f.simulator.inject({ hang: true });
  assertEquals(await f.imds.isOnAzure({ timeoutMs: 20 }), false);
  await using broken = rawServer("");
  assertEquals(await new ImdsClient({ endpoint: broken.url }).isOnAzure(), false);
});
