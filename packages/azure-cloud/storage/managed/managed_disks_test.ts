import { assertEquals, assertRejects, assertStringIncludes } from "#assert";
import type { Disk } from "../../arm/compute_resources.ts";
import { TYPES } from "../../arm/resource_id.ts";
import { failure } from "../../testdata/fixture.ts";
import { GIB } from "../size.ts";
import { storageFixture } from "../testdata/fixture.ts";
import type { ManagedDiskSpec } from "./types.ts";

Deno.test("disks.create sends the size, SKU, zone, tags, encryption and shares", async () => {
  await using f = await storageFixture({ config: { location: "EastUS" } });
  f.azure.addResourceGroup("other");
  const diskEncryptionSetId = f.azure.id("Microsoft.Compute/diskEncryptionSets", "keys");
  const id = await f.disks.create({
    name: "data",
    sizeBytes: 2 * GIB + 1,
    sku: "UltraSSD_LRS",
    resourceGroup: "other",
    zone: "eastus-2",
    tags: { "kubernetes.io/created-for/pv/name": "a/b" },
    diskMBpsReadWrite: 200,
    diskEncryptionSetId,
    maxShares: 2,
  });
  assertStringIncludes(id, "/resourceGroups/other/providers/Microsoft.Compute/disks/data");
  const { sku, zones, tags, properties } = f.azure.get<Disk>(id)!;
  const { diskSizeGB, diskIOPSReadWrite, diskMBpsReadWrite, maxShares, encryption } = properties!;
  assertEquals([sku?.name, zones, diskSizeGB, diskIOPSReadWrite, diskMBpsReadWrite, maxShares], [
    "UltraSSD_LRS",
    ["2"],
    3,
    800,
    200,
    2,
  ]);
  assertEquals(tags, { "created-by": "kubernetes-azure-dd", "kubernetes.io-created-for-pv-name": "a-b" });
  assertEquals(encryption, { type: "EncryptionAtRestWithCustomerKey", diskEncryptionSetId });
});

Deno.test("disks.create gives no zone for a fault domain or a zone-redundant SKU", async () => {
  await using f = await storageFixture();
  for (const spec of [{ name: "a", zone: "1" }, { name: "b", zone: "eastus-1", sku: "Premium_ZRS" }]) {
    assertEquals(f.azure.get(await f.disks.create({ ...spec, sizeGiB: 1 }))?.zones, undefined);
  }
});

Deno.test("disks.create copies a snapshot or a disk, by name or ID", async () => {
  await using f = await storageFixture();
  const original = f.addDisk("original");
  const snapshot = f.azure.id(TYPES.snapshot, "nightly");
  f.azure.put(snapshot, { properties: { creationData: { createOption: "Copy", sourceResourceId: original } } });
  const copyOf = async (spec: ManagedDiskSpec) => {
    const { creationData, diskSizeGB } = f.azure.get<Disk>(await f.disks.create(spec))!.properties!;
    return [creationData?.sourceResourceId, diskSizeGB];
  };
  assertEquals(await copyOf({ name: "a", source: { type: "snapshot", id: "nightly" } }), [snapshot, 8]);
  assertEquals(await copyOf({ name: "b", sizeGiB: 9, source: { type: "volume", id: original } }), [original, 9]);
  assertEquals((await failure(copyOf({ name: "c", source: { type: "volume", id: "absent" } }))).reason, "NotFound");
});

Deno.test("disks.create refuses a bad request before any call", async () => {
  await using f = await storageFixture();
  const cases: [Partial<ManagedDiskSpec>, string][] = [
    [{ name: "../vm" }, "expected a name"],
    [{ zone: "westus-1" }, 'expected one like "eastus-1"'],
    [{ sku: "Premium_LRS", diskIOPSReadWrite: 1 }, "diskIOPSReadWrite applies only to"],
    [{ sku: "UltraSSD_LRS", diskMBpsReadWrite: 1.5 }, "whole number"],
    [{ sku: "UltraSSD_LRS", diskIOPSReadWrite: 200, diskMBpsReadWrite: 51 }, "at most a quarter"],
    [{ diskEncryptionSetId: "keys" }, "diskEncryptionSetId"],
    [{ maxShares: 0 }, "maxShares"],
    [{ source: { type: "snapshot", id: f.azure.id(TYPES.disk, "x") } }, "snapshots ID"],
  ];
  for (const [spec, message] of cases) {
    assertStringIncludes((await failure(f.disks.create({ name: "a", sizeGiB: 1, ...spec }))).message, message);
  }
  for (const sizeGiB of [0, -1, NaN, GIB]) {
    await assertRejects(() => f.disks.create({ name: "a", sizeGiB }), RangeError);
  }
  await assertRejects(() => f.disks.create({ name: "a" }), TypeError, "sizeGiB and sizeBytes");
  assertEquals(f.azure.calls, []);
});

Deno.test("disks.create writes once however often it is repeated, and never changes another disk", async () => {
  await using f = await storageFixture();
  const spec = { name: "data", sizeGiB: 4 };
  const ids = await Promise.all([f.disks.create(spec), f.disks.create(spec)]);
  assertEquals([ids[1], f.writes()], [ids[0], 1]);
  for (const other of [{ sizeGiB: 5 }, { sku: "Premium_LRS" }, { zone: "eastus-1" }, { maxShares: 2 }]) {
    assertEquals((await failure(f.disks.create({ ...spec, ...other }))).reason, "Conflict");
  }
  assertEquals(f.writes(), 1);
});

Deno.test("disks.create succeeds only when the disk has", async () => {
  await using f = await storageFixture();
  const spec = { name: "data", sizeGiB: 8 };
  f.azure.inject({ match: { kind: "write" }, failOperation: { code: "QuotaExceeded" } });
  assertEquals((await failure(f.disks.create(spec))).code, "QuotaExceeded");

  const id = f.addDisk("data");
  const setState = (state: string) => void (f.azure.state.get(id)!.properties!.provisioningState = state);
  for (const [outcome, reason] of [["Creating", "Timeout"], ["Failed", "OperationFailed"], ["Succeeded", undefined]]) {
    setState("Creating");
    f.azure.inject({ skip: 3, before: () => setState(outcome!) });
    assertEquals(await f.disks.create(spec).then(() => undefined, (error) => error.reason), reason);
  }
  assertEquals(f.clock.sleeps.slice(-3), [2000, 3000, 4500]);
  setState("Failed");
  await f.disks.create(spec);
  assertEquals(f.azure.get(id)?.properties?.provisioningState, "Succeeded");
});

Deno.test("disks.resize rounds up, only grows, and needs the disk unattached", async () => {
  await using f = await storageFixture();
  const id = f.addDisk("data", {}, { tags: { theirs: "kept" } });
  assertEquals(await f.disks.resize(id.replace("resourceGroups", "resourcegroups"), { sizeBytes: 9 * GIB + 1 }), 10);
  assertEquals([f.azure.get<Disk>(id)?.properties?.diskSizeGB, f.azure.get(id)?.tags], [10, { theirs: "kept" }]);
  await f.attachments.attach(f.azure.addVirtualMachine({ name: "node-0" }).name, id);
  f.azure.resetCalls();
  assertEquals(await f.disks.resize(id, { sizeGiB: 2 }), 10);
  assertEquals((await failure(f.disks.resize(id, { sizeGiB: 11 }))).reason, "InUse");
  assertEquals((await failure(f.disks.resize(`${id}2`, { sizeGiB: 11 }))).reason, "NotFound");
  assertEquals(f.writes(), 0);
});

Deno.test("disks.delete refuses a disk that is attached or on its way, and takes only a 404 as done", async () => {
  await using f = await storageFixture();
  const [id, node] = [f.addDisk("data"), f.azure.addVirtualMachine({ name: "node-0" }).name];
  let during = "";
  f.azure.inject({
    match: { kind: "write" },
    before: async () => during = (await failure(f.disks.delete(id))).message,
  });
  await f.attachments.attach(node, id);
  assertStringIncludes(during, "being attached or detached");
  assertStringIncludes((await failure(f.disks.delete(id))).message, "attached to node-0");
  await f.attachments.detach(node, id);
  f.azure.inject({ status: 403 });
  assertEquals((await failure(f.disks.delete(id))).reason, "Forbidden");
  await f.disks.delete(id);
  await f.disks.delete(id);
  assertEquals([f.azure.get(id), f.azure.count({ method: "DELETE" })], [undefined, 1]);
  assertEquals((await failure(f.disks.delete(f.azure.id(TYPES.virtualMachine, node)))).reason, "Invalid");
});

for (
  const [stated, expected] of [
    [{}, [500, 100]],
    [{ diskIOPSReadWrite: 200 }, [200, 50]],
    [{ diskIOPSReadWrite: 2000 }, [2000, 100]],
    [{ diskMBpsReadWrite: 200 }, [800, 200]],
  ] as const
) {
  Deno.test(`an Ultra disk with ${JSON.stringify(stated)} has at most 0.25 MB/s for each IOPS`, async () => {
    await using f = await storageFixture();
    const id = await f.disks.create({ name: "data", sizeGiB: 8, sku: "UltraSSD_LRS", ...stated });
    const { diskIOPSReadWrite, diskMBpsReadWrite } = f.azure.get(id)!.properties!;
    assertEquals([diskIOPSReadWrite, diskMBpsReadWrite], [...expected]);
  });
}
