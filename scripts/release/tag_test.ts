import { assertEquals, assertRejects } from "#assert";
import { packageOfTag } from "./tag.ts";
import type { Package } from "./workspace.ts";

function member(id: string, version: string, siblings = {}): Package {
  return { id, dir: id, name: `@kube-ts/${id}`, version, entryPoints: {}, siblings };
}

const packages = [member("azure-cloud", "0.2.0", { "@kube-ts/azure-imds": "^0.1.0" }), member("azure-imds", "0.1.3")];

function jsr(versions: object, status = 200): typeof fetch {
  return (url) => {
    assertEquals(url, "https://jsr.io/@kube-ts/azure-imds/meta.json");
    return Promise.resolve(Response.json({ versions }, { status }));
  };
}

Deno.test("a tag must name a package and its exact version", async () => {
  assertEquals((await packageOfTag("azure-imds-v0.1.3", packages, jsr({}))).id, "azure-imds");
  for (const tag of ["azure-imds-v0.1.4", "azure-imds-v0.1.3-rc.1", "azure-imds-v0.1"]) {
    await assertRejects(() => packageOfTag(tag, packages, jsr({})), Error, "has version 0.1.3");
  }
  await assertRejects(() => packageOfTag("v0.1.3", packages, jsr({})), Error, "one of azure-cloud, azure-imds");
});

Deno.test("a package waits for the version of its sibling that is in the workspace", async () => {
  const publish = (fetch: typeof globalThis.fetch) => packageOfTag("azure-cloud-v0.2.0", packages, fetch);
  assertEquals((await publish(jsr({ "0.1.3": {} }))).id, "azure-cloud");
  for (const without of [jsr({}, 404), jsr({ "0.1.2": {} }), jsr({ "0.1.3": { yanked: true } })]) {
    await assertRejects(() => publish(without), Error, "publish azure-imds-v0.1.3 first");
  }
  await assertRejects(() => publish(jsr({}, 503)), Error, "JSR answered 503");
});
