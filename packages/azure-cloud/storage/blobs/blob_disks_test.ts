import { assertEquals, assertFalse, assertMatch, assertStrictEquals } from "#assert";
import { TYPES } from "../../arm/resource_id.ts";
import { failure } from "../../testdata/fixture.ts";
import { GIB } from "../size.ts";
import { createStorage } from "../storage.ts";
import { BlobStore } from "../testdata/blob_store.ts";
import { storageFixture } from "../testdata/fixture.ts";
import { blobEndpointOf } from "./blob_uri.ts";

async function blobFixture() {
  const f = await storageFixture();
  const store = new BlobStore();
  const overrides: (() => Response)[] = [];
  const { context } = await f.another({
    fetch: async (input, init) =>
      String(input).includes(".blob.")
        ? overrides.shift()?.() ?? await store.handle(new Request(input, init))
        : await f.azure.fetch(input, init),
  });
  return { ...f, ...createStorage(context), store, overrides };
}

Deno.test("a dedicated blob disk is a page blob with a footer, in a new account and container", async () => {
  await using f = await blobFixture();
  const uri = await f.blobDisks.create({ name: "data", sizeGiB: 2, account: {} });
  assertMatch(uri, /^https:\/\/dd[\da-f]{21}\.blob\.storage\.invalid\/vhds\/data\.vhd$/);
  const blob = f.store.blobs.get(uri)!;
  const cookie = new TextDecoder().decode(blob.footer?.subarray(0, 8));
  assertEquals([blob.size, blob.createdBy, cookie], [String(2 * GIB + 512), "k8sAzureDataDisk", "conectix"]);
  blob.leased = true;
  assertEquals((await failure(f.blobDisks.delete(uri))).reason, "InUse");
  blob.leased = false;
  await f.blobDisks.delete(uri);
  await f.blobDisks.delete(uri);
  assertEquals(f.store.blobs.size, 0);
});

Deno.test("creating a blob disk again completes it, and overwrites nothing", async () => {
  await using f = await blobFixture();
  const spec = { name: "data", sizeGiB: 1 };
  f.store.refusals = 1;
  assertEquals((await failure(f.blobDisks.create(spec))).reason, "Forbidden");
  const uri = await f.blobDisks.create(spec);
  const { footer } = f.store.blobs.get(uri)!;
  assertEquals([footer?.length, await f.blobDisks.create(spec), f.store.blobs.size], [512, uri, 1]);
  assertEquals((await failure(f.blobDisks.create({ ...spec, sizeGiB: 2 }))).reason, "Conflict");
  f.store.blobs.get(uri)!.createdBy = "somebody";
  assertEquals((await failure(f.blobDisks.create(spec))).reason, "Conflict");
  assertStrictEquals(f.store.blobs.get(uri)?.footer, footer);
});

Deno.test("shared disks fill an account to half, then go to a new one; other accounts are left alone", async () => {
  await using f = await blobFixture();
  f.azure.put(f.azure.id(TYPES.storageAccount, "dsnotours"), { kind: "StorageV2", sku: { name: "Standard_LRS" } });
  const accountOf = async (name: string, sku?: string) =>
    new URL(await f.blobDisks.create({ name, sizeGiB: 1, sku })).origin;
  const first = await accountOf("first");
  for (let i = 0; i < 28; i++) f.store.blobs.set(`${first}/vhds/${i}.vhd`, { size: "512", createdBy: "" });
  const [a, b, c] = await Promise.all(["a", "b", "c"].map((name) => accountOf(name)));
  assertEquals([a, c, await accountOf("first")], [first, b, first]);
  const accounts = [first, b!, await accountOf("fast", "Premium_LRS")];
  assertEquals(new Set(accounts).size, 3);
  for (const account of accounts) assertMatch(account, /^https:\/\/ds[\da-f]{21}\./);
});

Deno.test("deleting a blob disk refuses a URL that is not its account's, and takes only Azure's 404 as done", async () => {
  await using f = await blobFixture();
  const uri = await f.blobDisks.create({ name: "data", sizeGiB: 1 });
  for (
    const wrong of [
      "data",
      uri.replace("storage.invalid", "other.invalid"),
      uri.replace("data.vhd", ""),
      `${uri}?sig=secret`,
    ]
  ) {
    const { reason, message } = await failure(f.blobDisks.delete(wrong));
    assertEquals(reason, "Invalid");
    assertFalse(message.includes("secret"));
  }
  assertEquals(
    (await failure(f.blobDisks.delete("https://absent.blob.storage.invalid/vhds/a.vhd"))).reason,
    "NotFound",
  );
  f.overrides.push(() =>
    new Response("<html>Not found</html>", { status: 404, headers: { "content-type": "text/html" } })
  );
  assertEquals([(await failure(f.blobDisks.delete(uri))).reason, f.store.blobs.size], ["RequestFailed", 1]);
});

Deno.test("an account that names no blob endpoint gets the cloud's", () => {
  assertEquals(blobEndpointOf({ name: "abc" }, "core.example"), "https://abc.blob.core.example/");
});
