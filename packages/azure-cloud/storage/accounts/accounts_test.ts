import { assertEquals, assertMatch, assertNotEquals } from "#assert";
import { TYPES } from "../../arm/resource_id.ts";
import type { StorageAccount } from "../../arm/storage_resources.ts";
import { failure } from "../../testdata/fixture.ts";
import { createStorage } from "../storage.ts";
import { storageFixture } from "../testdata/fixture.ts";

const STANDARD = { kind: "StorageV2", sku: { name: "Standard_LRS" } };

Deno.test("accounts.ensure creates one account for concurrent callers, with every subnet", async () => {
  await using f = await storageFixture();
  const second = f.azure.put<StorageAccount>(f.azure.id(TYPES.subnet, "k8s-vnet", "second"), {
    properties: { addressPrefix: "10.225.0.0/16" },
  }).id!;
  const subnetIds = [f.azure.addNetwork(), second];
  const found = await Promise.all(
    [1, 2, 3].map(() => f.accounts.ensure({ prefix: "F", subnetIds, tags: { team: "a" } })),
  );
  const [account, ...others] = f.azure.state.list<StorageAccount>(TYPES.storageAccount);
  const { name = "", sku, kind, location, tags, properties } = account!;
  assertMatch(name, /^f[\da-f]{22}$/);
  assertEquals(found, Array(3).fill({ name, resourceGroup: "example-rg", key: btoa(`simulated key1 of ${name}`) }));
  assertEquals([others, sku?.name, kind, location, tags], [[], "Standard_LRS", "StorageV2", "eastus", {
    "created-by": "azure",
    team: "a",
  }]);
  assertEquals(properties?.networkAcls, {
    defaultAction: "Deny",
    virtualNetworkRules: subnetIds.map((id) => ({ id, action: "Allow" })),
  });
  assertEquals([properties?.supportsHttpsTrafficOnly, properties?.allowBlobPublicAccess], [true, false]);
});

Deno.test("accounts.ensure takes the first account that fits", async () => {
  await using f = await storageFixture();
  const subnet = f.azure.addNetwork();
  const seeds = {
    keyless: { properties: { allowSharedKeyAccess: false } },
    plain: {},
    premium: { sku: { name: "Premium_LRS" } },
    legacy: { kind: "Storage" },
    western: { location: "westus" },
    fenced: { properties: { networkAcls: { virtualNetworkRules: [{ id: subnet }] } } },
    clear: { properties: { supportsHttpsTrafficOnly: false } },
  };
  for (const [name, body] of Object.entries(seeds)) {
    f.azure.put(f.azure.id(TYPES.storageAccount, name), { ...STANDARD, ...body });
  }
  const specs = [{}, { sku: "premium_lrs" }, { kind: "storage" }, { location: "West US" }, {
    subnetIds: [`${subnet}2`, subnet.toUpperCase()],
  }, { httpsOnly: false }];
  const names = await Promise.all(specs.map(async (spec) => (await f.accounts.ensure(spec)).name));
  assertEquals([names, f.writes()], [Object.keys(seeds).slice(1), 0]);
  assertNotEquals((await f.accounts.ensure({ sku: "Premium_LRS", location: "westus" })).name, "premium");
});

Deno.test("accounts.ensure creates nothing for a missing name, a failed list or a bad request", async () => {
  await using f = await storageFixture();
  assertEquals((await failure(f.accounts.ensure({ name: "absent" }))).reason, "NotFound");
  for (const spec of [{ prefix: "a-b" }, { subnetIds: ["subnet"] }]) {
    assertEquals((await failure(f.accounts.ensure(spec))).reason, "Invalid");
  }
  f.azure.inject({ status: 429 });
  assertEquals([(await failure(f.accounts.ensure())).reason, f.writes()], ["Throttled", 0]);
});

Deno.test("accounts.ensure waits for an account that is still being created", async () => {
  await using f = await storageFixture();
  const id = f.azure.id(TYPES.storageAccount, "young");
  f.azure.put(id, STANDARD);
  const { properties = {} } = f.azure.state.get(id)!;
  properties.provisioningState = "Creating";
  f.azure.inject({ match: { id }, skip: 1, before: () => properties.provisioningState = "Succeeded" });
  assertEquals([(await f.accounts.ensure()).name, f.clock.sleeps, f.writes()], ["young", [2000, 3000], 0]);
});

Deno.test("accounts.getKey gives the first key that has a value, after its last space", async () => {
  await using f = await storageFixture();
  let keys = [{ keyName: "key1", value: "" }, { keyName: "key2", value: "SharedKey a secret" }];
  const { context } = await f.another({
    fetch: (input, init) =>
      String(input).includes("/listKeys") ? Promise.resolve(Response.json({ keys })) : f.azure.fetch(input, init),
  });
  const { accounts } = createStorage(context);
  assertEquals(await accounts.getKey({ name: "any" }), "secret");
  keys = [];
  assertEquals((await failure(accounts.getKey({ name: "any" }))).reason, "InvalidResponse");
});
