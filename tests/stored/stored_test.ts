/** Stores that earlier releases wrote still open, whole. */
import { gunzipSync } from "node:zlib";
import { assertEquals, assertRejects } from "#assert";
import { ServiceRegistry, StatusError } from "@kube-ts/service-storage";
import { ControlPlane } from "@kube-ts/service-storage/control-plane";
import { openKvStore } from "@kube-ts/service-storage/kv";
import { openSqliteStore } from "@kube-ts/service-storage/sqlite";
import { FORMAT_VERSION } from "../../packages/service-storage/stores/store.ts";
import { contentsOf, RANGES } from "./contents.ts";

for (let version = 1; version <= FORMAT_VERSION; version++) {
  for (const [kind, open] of [["sqlite", openSqliteStore], ["kv", openKvStore]] as const) {
    const read = (ending: string) =>
      gunzipSync(Deno.readFileSync(`${import.meta.dirname}/format-${version}.${kind}${ending}`));

    Deno.test(`a control plane takes over a ${kind} store of format ${version} and changes no object`, async () => {
      const dir = await Deno.makeTempDir();
      await using _dir = { [Symbol.asyncDispose]: () => Deno.remove(dir, { recursive: true }) };
      await Deno.writeFile(`${dir}/db`, read(".gz"));
      await using plane = new ControlPlane({ store: await open(`${dir}/db`), ...RANGES });
      await plane.reconcile();
      const { services, endpoints } = JSON.parse(read(".json.gz").toString());
      assertEquals((await plane.services.list()).items, services.items);
      assertEquals((await plane.endpoints.list()).items, endpoints.items);
      for (const { metadata } of services.items) {
        assertEquals((await plane.namespaces.get(metadata.namespace)).status.phase, "Active");
      }
    });

    Deno.test(`a ${kind} store of format ${version} opens with its objects, claims and history`, async () => {
      const dir = await Deno.makeTempDir();
      await Deno.writeFile(`${dir}/db`, read(".gz"));
      const registry = new ServiceRegistry({ store: await open(`${dir}/db`), ...RANGES });
      assertEquals(await contentsOf(registry), JSON.parse(read(".json.gz").toString()));

      const { clusterIP, ports } = (await registry.delete("large")).spec;
      await registry.create({ metadata: { name: "reuse" }, spec: { clusterIP, ports } });
      const taken = { clusterIP: (await registry.get("web")).spec.clusterIP, ports };
      await assertRejects(
        () => registry.create({ metadata: { name: "clash" }, spec: taken }),
        StatusError,
        "already allocated",
      );
      await registry.close();
      await Deno.remove(dir, { recursive: true });
    });
  }
}
