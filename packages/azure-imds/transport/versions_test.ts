import { assertEquals } from "#assert";
import { assertFails, fixture } from "../testdata/fixture.ts";

const OLD_HOST = { apiVersions: ["2017-08-01", "2018-10-01", "2019-03-11"] };

function asked({ simulator }: Awaited<ReturnType<typeof fixture>>): string[] {
  return simulator.requests.map(({ path, query }) =>
    `${path.slice("/metadata/".length)} ${query["api-version"] ?? ""}`
  );
}

Deno.test("an older host's newest version is used, and remembered", async () => {
  await using f = await fixture({ ...OLD_HOST, compute: { tagsList: [{ name: "a", value: "b" }] } });
  await f.imds.getCompute();
  const compute = await f.imds.getCompute({ read: "force-refresh" });
  assertEquals([compute.tags, compute.tagsList, compute.priority], [{ a: "b" }, undefined, undefined]);
  assertEquals(asked(f), ["instance 2025-04-07", "instance 2019-03-11", "instance 2019-03-11"]);
});

Deno.test("a host from before the load balancer endpoint has no load balancer", async () => {
  await using f = await fixture(OLD_HOST);
  assertEquals((await f.imds.getInstance()).primaryInterface?.ipv4.ipAddress[0]?.publicIpAddress, "");
});

Deno.test("a refusal that offers nothing leads to the list of versions", async () => {
  await using f = await fixture(OLD_HOST);
  f.simulator.inject({ status: 400, body: { error: "Bad request. api-version is invalid" } });
  await f.imds.getCompute();
  assertEquals(asked(f), ["instance 2025-04-07", "versions ", "instance 2019-03-11"]);
});

Deno.test("a host with only later versions is asked for the nearest", async () => {
  await using f = await fixture({ apiVersions: ["2031-01-01", "2030-01-01"] });
  await f.imds.getCompute();
  assertEquals(asked(f).at(-1), "instance 2030-01-01");
});

Deno.test("a pinned version is not negotiated", async () => {
  await using f = await fixture(OLD_HOST, { apiVersion: "2021-10-01" });
  await assertFails(f.imds.getCompute(), "UnsupportedVersion", "2021-10-01; its newest are 2019-03-11, 2018-10-01");
  assertEquals(asked(f).length, 1);
});

Deno.test("negotiation ends when the host refuses what it offered", async () => {
  await using f = await fixture();
  f.simulator.inject({
    status: 400,
    times: Infinity,
    body: { "newest-versions": ["2020-06-01", "2019-11-01", "&x=1"] },
  });
  await assertFails(f.imds.getCompute(), "UnsupportedVersion", "2020-06-01");
  assertEquals(asked(f).length, 2);
});
