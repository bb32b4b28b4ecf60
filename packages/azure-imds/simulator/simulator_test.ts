import { assertEquals, assertThrows } from "#assert";
import { ImdsSimulator, VirtualClock } from "../testing.ts";

const VERSION = "api-version=2021-10-01";

function ask(simulator: ImdsSimulator, path: string, init: RequestInit = {}): Promise<Response> {
  return simulator.fetch(`http://localhost/metadata/${path}`, { headers: { metadata: "true" }, ...init });
}

Deno.test("ImdsSimulator enforces the header, query, method and version rules", async () => {
  const simulator = new ImdsSimulator({ loadBalancer: {} });
  const cases: [string, RequestInit, number][] = [
    [`instance?${VERSION}`, {}, 200],
    [`instance?${VERSION}`, { headers: {} }, 400],
    [`instance?${VERSION}`, { headers: { metadata: "True" } }, 400],
    [`instance?${VERSION}`, { headers: { metadata: "true", "x-forwarded-for": "10.0.0.1" } }, 400],
    [`instance?${VERSION}`, { method: "POST" }, 405],
    [`instance?${VERSION}&${VERSION}`, {}, 400],
    ["instance", {}, 400],
    ["instance?api-version=2021-10-02", {}, 400],
    ["loadbalancer?api-version=2019-03-11", {}, 400],
    [`scheduledevents?${VERSION}`, {}, 400],
    [`identity/oauth2/token?${VERSION}`, {}, 400],
    [`instance/compute/name?${VERSION}`, {}, 400],
    [`instance/compute/constructor?${VERSION}`, {}, 404],
    [`other?${VERSION}`, {}, 404],
  ];
  for (const [path, init, status] of cases) {
    assertEquals((await ask(simulator, path, init)).status, status, path);
  }
});

Deno.test("ImdsSimulator narrows the instance document, and derives a scale set member's ID", async () => {
  const simulator = new ImdsSimulator({ compute: { name: "my_pool_7", vmScaleSetName: "my_pool" } });
  const leaf = async (path: string) => await (await ask(simulator, `instance/${path}?${VERSION}&format=text`)).text();
  assertEquals(await leaf("network/interface/0/ipv4/ipAddress/0/privateIpAddress"), "10.224.0.4");
  assertEquals(
    (await leaf("compute/resourceId")).split("Compute/")[1],
    "virtualMachineScaleSets/my_pool/virtualMachines/7",
  );
});

Deno.test("ImdsSimulator throttles the sixth request in a second", async () => {
  const clock = new VirtualClock();
  const simulator = new ImdsSimulator({ clock, rateLimit: true });
  for (let i = 0; i < 6; i++) {
    await ask(simulator, "versions");
  }
  clock.advance(1000);
  await ask(simulator, "versions");
  assertEquals(simulator.requests.map(({ status }) => status), [200, 200, 200, 200, 200, 429, 200]);
});

Deno.test("ImdsSimulator's fetch honours its signal, and close ends a hang", async () => {
  const simulator = new ImdsSimulator();
  simulator.inject({ hang: true, times: 2 });
  const aborted = await ask(simulator, "versions", { signal: AbortSignal.timeout(5) }).catch((error) => error.name);
  const hanging = ask(simulator, "versions");
  await simulator.close();
  assertEquals([aborted, (await hanging).status], ["TimeoutError", 503]);
  assertThrows(() => simulator.url, TypeError, "listen()");
});
