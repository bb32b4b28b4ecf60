import { assertEquals, assertFalse, assertRejects } from "#assert";
import { TYPES } from "../../arm/resource_id.ts";
import { failure } from "../../testdata/fixture.ts";
import { createStorage } from "../storage.ts";
import { storageFixture } from "../testdata/fixture.ts";

const size = "Standard_D16s_v3";
const range = (length: number) => Array.from({ length }, (_, i) => i);
const WRITE = { kind: "write" } as const;

/** Two nodes of one kind. */
async function cluster(vmType: "standard" | "vmss" = "standard") {
  const f = await storageFixture({ config: { vmType } });
  const [node, other] = vmType === "vmss"
    ? f.azure.addScaleSet({ name: "my_pool", computerNamePrefix: "pool", capacity: 2, size })
    : range(2).map((i) => f.azure.addVirtualMachine({ name: `node-${i}`, availabilitySet: "set", size }));
  return { ...f, node: node!, other: other!, names: () => f.dataDisks(node!.id).map(({ name }) => name) };
}

type Cluster = Awaited<ReturnType<typeof cluster>>;

Deno.test("with no vmType, a disk attaches to a scale set instance and to a Flexible VM by their node names", async () => {
  await using f = await storageFixture();
  const nodes = [
    ...f.azure.addScaleSet({ name: "pool", capacity: 1 }),
    ...f.azure.addScaleSet({ name: "flex", capacity: 1, orchestrationMode: "Flexible" }),
  ];
  for (const [index, node] of nodes.entries()) {
    const disk = f.addDisk(`data-${index}`);
    await f.attachments.attach(node.name, disk);
    assertEquals(f.dataDisks(node.id).map(({ name }) => name), [`data-${index}`]);
    assertEquals((await failure(f.attachments.attach(nodes[1 - index]!.name, disk))).nodeName, node.name);
    await f.attachments.detach(node.name, disk);
    assertEquals(f.dataDisks(node.id), []);
  }
});

for (const code of ["ConflictingConcurrentWriteNotAllowed", "OperationPreempted"]) {
  for (const [how, fault] of Object.entries({ reply: { status: 409, code }, operation: { failOperation: { code } } })) {
    Deno.test(`an attach whose ${how} says ${code} reads the machine again and succeeds`, async () => {
      await using f = await cluster("vmss");
      const dataDisks = [{ lun: 0, name: "rival", createOption: "Attach", managedDisk: { id: f.addDisk("rival") } }];
      f.azure.inject({ match: WRITE, ...fault });
      const rivalWrites = () => f.azure.put(f.node.id, { properties: { storageProfile: { dataDisks } } });
      f.azure.inject({ match: (call) => call.kind === "read" && f.writes() === 1, before: rivalWrites });
      assertEquals(await f.attachments.attach(f.node.name, f.addDisk("data")), 1);
      assertEquals(f.names(), ["rival", "data"]);
    });
  }
}

for (const vmType of ["standard", "vmss"] as const) {
  Deno.test(`${vmType}: thirty concurrent attaches get distinct LUNs, and concurrent detaches each remove one disk`, async () => {
    await using f = await cluster(vmType);
    const ids = range(30).map((i) => f.addDisk(`disk-${i}`));
    const luns = await Promise.all(
      ids.map((id, i) => f.attachments.attach(i % 2 ? f.node.name.toUpperCase() : f.node.name, id)),
    );
    assertEquals(luns.toSorted((a, b) => a - b), range(30));
    assertEquals(ids.map((id) => f.dataDisks(f.node.id).find((entry) => entry.managedDisk?.id === id)?.lun), luns);
    assertEquals([f.writes(), f.azure.count({ method: vmType === "vmss" ? "PUT" : "PATCH" })], [30, 30]);

    await Promise.all(
      [ids[3]!, "DISK-7", ids[20]!.toLowerCase()].map((disk) => f.attachments.detach(f.node.name, disk)),
    );
    assertEquals(f.dataDisks(f.node.id).length, 27);
    assertEquals(await f.attachments.attach(f.node.name, ids[20]!), Math.min(luns[3]!, luns[7]!, luns[20]!));
  });

  Deno.test(`${vmType}: attaching again gives the same LUN, and attaching elsewhere names the holder`, async () => {
    await using f = await cluster(vmType);
    const id = f.addDisk("data");
    const [lun, error] = await Promise.all([
      f.attachments.attach(f.node.name, id),
      failure(f.attachments.attach(f.other.name, id)),
    ]);
    assertEquals([error.reason, error.nodeName], ["DanglingAttachment", f.node.name]);
    assertEquals(
      [await f.attachments.attach(f.node.name, id), await f.attachments.getLun(f.node.name, id), f.writes()],
      [lun, lun, 1],
    );
    const shared = f.addDisk("shared", { maxShares: 2 });
    assertEquals(await Promise.all([f.node, f.other].map(({ name }) => f.attachments.attach(name, shared))), [1, 0]);
  });

  Deno.test(`${vmType}: detach succeeds if the node is gone, but not if it cannot be read`, async () => {
    await using f = await cluster(vmType);
    const id = f.addDisk("data");
    await f.attachments.attach(f.node.name, id);
    f.azure.inject({ status: 500, times: Infinity });
    assertEquals((await failure(f.attachments.detach(f.node.name, id))).status, 500);
    f.azure.clearFaults();
    f.azure.inject({ match: WRITE, before: () => f.azure.remove(f.node.id) });
    await f.attachments.detach(f.node.name, id);
    await f.attachments.detach(f.node.name, id);
    assertEquals(await f.attachments.areAttached(f.node.name, ["data"]), { data: false });
    assertEquals((await failure(f.attachments.attach(f.node.name, id))).reason, "InstanceNotFound");
    assertEquals(await f.attachments.attach(f.other.name, id), 0);
  });

  Deno.test(`${vmType}: two processes attaching to one node lose no disk`, async () => {
    await using f = await cluster(vmType);
    const providers = [f, createStorage((await f.another()).context)];
    const luns = await Promise.all(
      range(12).map((i) => providers[i % 2]!.attachments.attach(f.node.name, f.addDisk(`disk-${i}`))),
    );
    assertEquals([new Set(luns).size, f.dataDisks(f.node.id).length, f.azure.count({ status: 412 }) > 0], [
      12,
      12,
      true,
    ]);
  });
}

Deno.test("attach chooses caching, write acceleration and the encryption set, and keeps other entries", async () => {
  await using f = await cluster();
  const [osKeys, ownKeys] = ["os", "own"].map((name) => f.azure.id("Microsoft.Compute/diskEncryptionSets", name));
  const theirs = {
    lun: 1,
    name: "theirs",
    managedDisk: { id: f.addDisk("theirs") },
    deleteOption: "Delete",
    toBeDetached: false,
  };
  const osDisk = { managedDisk: { diskEncryptionSet: { id: osKeys } } };
  f.azure.put(f.node.id, { properties: { storageProfile: { osDisk, dataDisks: [theirs] } } });
  const ids = [
    f.addDisk("plain", { diskSizeGB: 4095 }),
    f.addDisk("large", { diskSizeGB: 4096, encryption: { diskEncryptionSetId: ownKeys } }),
    f.addDisk("ultra", {}, { sku: { name: "UltraSSD_LRS" }, tags: { WriteAcceleratorEnabled: "true" } }),
    "https://a.blob.storage.invalid/vhds/old.vhd",
  ];
  for (const id of ids) await f.attachments.attach(f.node.name, id, { caching: "ReadWrite" });
  const [kept, ...added] = f.dataDisks(f.node.id);
  assertEquals(kept, theirs);
  assertEquals(
    added.map((
      e,
    ) => [e.name, e.lun, e.caching, e.writeAcceleratorEnabled, e.managedDisk?.diskEncryptionSet?.id ?? e.vhd?.uri]),
    [
      ["plain", 0, "ReadWrite", undefined, osKeys],
      ["large", 2, "None", undefined, ownKeys],
      ["ultra", 3, "None", true, osKeys],
      ["old", 4, "ReadWrite", undefined, ids[3]],
    ],
  );
});

Deno.test("attach fails when all 64 LUNs are taken, or the disk or caching is unknown", async () => {
  await using f = await storageFixture();
  const node = f.azure.addVirtualMachine({ name: "big", size: "Standard_M128s" });
  const dataDisks = range(64).map((lun) => ({ lun, vhd: { uri: `https://a.blob.storage.invalid/vhds/${lun}.vhd` } }));
  f.azure.put(node.id, { properties: { storageProfile: { dataDisks } } });
  const id = f.addDisk("data");
  assertEquals((await failure(f.attachments.attach("big", id))).reason, "LimitExceeded");
  assertEquals((await failure(f.attachments.attach("big", `${id}2`))).reason, "NotFound");
  assertEquals((await failure(f.attachments.detach("big", "/disks/data"))).reason, "Invalid");
  await assertRejects(() => f.attachments.attach("big", id, { caching: "Fast" as "None" }), TypeError, "caching");
  assertEquals(f.writes(), 0);
});

Deno.test("an entry for a deleted disk is dropped, but only on Azure's word that it is gone", async () => {
  await using f = await cluster();
  const [gone, kept, added] = [f.addDisk("gone"), f.addDisk("kept"), f.addDisk("added")];
  for (const id of [gone, kept]) await f.attachments.attach(f.node.name, id);
  f.azure.state.delete(gone);
  f.azure.inject({ match: { id: kept }, status: 403 });
  assertEquals((await failure(f.attachments.attach(f.node.name, added))).reason, "Forbidden");
  await f.attachments.attach(f.node.name, added);
  assertEquals(f.names(), ["kept", "added"]);
  f.azure.state.delete(added);
  await f.attachments.detach(f.node.name, added);
  assertEquals(f.names(), ["kept"]);
});

Deno.test("an entry left by a failed attach or detach is not taken for an attachment", async () => {
  await using f = await cluster();
  const id = f.addDisk("data");
  await f.attachments.attach(f.node.name, id);
  f.azure.state.get(f.node.id)!.properties!.provisioningState = "Failed";
  f.azure.inject({ match: WRITE, failOperation: { code: "AttachDiskFailed" } });
  assertEquals((await failure(f.attachments.attach(f.node.name, id))).code, "AttachDiskFailed");

  const vm = f.azure.get(f.node.id)!;
  const dataDisks = [{ ...f.dataDisks(f.node.id)[0], toBeDetached: true }];
  f.azure.state.set({ ...vm, properties: { ...vm.properties, storageProfile: { dataDisks } } });
  assertEquals((await failure(f.attachments.getLun(f.node.name, id))).reason, "NotFound");
  assertEquals((await failure(f.attachments.attach(f.node.name, id))).reason, "Conflict");
  assertEquals(await f.attachments.attach(f.node.name, f.addDisk("next")), 1);
});

Deno.test("an attach whose reply is lost is not made twice, and a race that never ends fails", async () => {
  await using f = await cluster();
  const id = f.addDisk("data");
  f.azure.inject({ match: WRITE, disconnect: true, afterApplying: true });
  assertEquals((await failure(f.attachments.attach(f.node.name, id))).reason, "Unreachable");
  assertEquals([await f.attachments.attach(f.node.name, id), f.names()], [0, ["data"]]);
  f.azure.resetCalls();
  f.azure.inject({ match: WRITE, status: 412, times: Infinity });
  assertEquals([(await failure(f.attachments.detach(f.node.name, id))).reason, f.writes()], ["PreconditionFailed", 11]);
});

Deno.test("detach by ID leaves a namesake from another group, and still writes", async () => {
  await using f = await cluster();
  const id = f.addDisk("data");
  await f.attachments.attach(f.node.name, id);
  await f.attachments.detach(f.node.name, id.replace(f.azure.resourceGroup, "other"));
  assertEquals([f.names(), f.writes()], [["data"], 2]);
  assertEquals(await f.attachments.areAttached(f.node.name, ["DATA", id, "other"]), {
    DATA: true,
    [id]: true,
    other: false,
  });
});

Deno.test("detach marks the entry, but on Azure Stack removes it", async () => {
  for (const isAzureStack of [false, true]) {
    await using f = await cluster();
    await f.attachments.attach(f.node.name, f.addDisk("data"));
    const sent: unknown[] = [];
    const { context } = await f.another({
      environment: { ...f.context.environment, isAzureStack },
      fetch(input, init) {
        if (init?.method === "PATCH") {
          sent.push(
            ...JSON.parse(String(init.body)).properties.storageProfile.dataDisks.map((e: { toBeDetached: boolean }) =>
              e.toBeDetached
            ),
          );
        }
        return f.azure.fetch(input, init);
      },
    });
    await createStorage(context).attachments.detach(f.node.name, "data");
    assertEquals([sent, f.names()], [isAzureStack ? [] : [true], []]);
  }
});

Deno.test("a slow node holds up no other, and a caller that gives up leaves no trace", async () => {
  await using f = await cluster();
  const [reached, release] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  f.azure.inject({ match: WRITE, before: () => (reached.resolve(), release.promise) });
  const slow = f.attachments.attach(f.node.name, f.addDisk("slow"));
  await reached.promise;
  const impatient = f.addDisk("impatient");
  assertEquals((await failure(f.attachments.attach(f.node.name, impatient, { timeoutMs: 5 }))).reason, "Timeout");
  assertEquals(await f.attachments.attach(f.other.name, f.addDisk("elsewhere")), 0);
  release.resolve();
  await slow;
  await f.disks.delete(impatient);
  assertEquals([f.names(), f.azure.state.list(TYPES.disk).length], [["slow"], 2]);
});

const SAS_URL = "https://a.blob.storage.invalid/vhds/data.vhd?sig=hunter2";
const FAILING_CALLS: Record<string, (f: Cluster) => Promise<unknown>> = {
  "attachments.attach": (f) => f.attachments.attach(f.node.name, SAS_URL, { timeoutMs: 0 }),
  "attachments.detach": (f) => f.attachments.detach(f.node.name, SAS_URL, { timeoutMs: 0 }),
  "attachments.getLun": (f) => f.attachments.getLun(f.node.name, SAS_URL),
  "disks.resize": (f) => f.disks.resize(SAS_URL, { sizeGiB: 1 }),
  "disks.delete": (f) => f.disks.delete(SAS_URL),
};

for (const [name, call] of Object.entries(FAILING_CALLS)) {
  Deno.test(`an error of ${name} quotes a blob's URL without its SAS token`, async () => {
    await using f = await cluster();
    const { message } = await assertRejects(() => call(f), Error, 'vhds/data.vhd?..."');
    assertFalse(message.includes("hunter2"));
  });
}
