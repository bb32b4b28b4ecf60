/**
 * Writes the stores that `stored_test.ts` opens, in today's format. Run it once for each new format version, and never
 * replace the files of an older one:
 *
 *     deno run --unstable-kv --allow-read --allow-write tests/stored/make.ts
 */
import { gzipSync } from "node:zlib";
import { ServiceRegistry } from "@kube-ts/service-storage";
import { openKvStore } from "@kube-ts/service-storage/kv";
import { openSqliteStore } from "@kube-ts/service-storage/sqlite";
import { FORMAT_VERSION } from "../../packages/service-storage/stores/store.ts";
import { contentsOf, RANGES } from "./contents.ts";

for (const [kind, open] of [["sqlite", openSqliteStore], ["kv", openKvStore]] as const) {
  const path = `${await Deno.makeTempDir()}/db`;
  const registry = new ServiceRegistry({ store: await open(path), ...RANGES });
  const ports = [{ name: "http", port: 80 }];
  const spec = { ports, type: "LoadBalancer", externalTrafficPolicy: "Local", ipFamilyPolicy: "RequireDualStack" };
  await registry.apply({ apiVersion: "v1", kind: "Service", metadata: { name: "web" }, spec }, { fieldManager: "one" });
  await registry.status.patch("web", { status: { loadBalancer: { ingress: [{ ip: "192.0.2.1" }] } } });
  await registry.endpoints.create({
    metadata: { name: "web" },
    subsets: [{ addresses: [{ ip: "192.0.2.2" }], ports }],
  });
  await registry.create({ metadata: { name: "large", annotations: { note: "値".repeat(30_000) } }, spec: { ports } });
  await registry.create({
    metadata: { name: "held", namespace: "team", finalizers: ["a.example/x"] },
    spec: { ports },
  });
  await registry.delete("held", { namespace: "team" });
  await registry.create({ metadata: { name: "gone" }, spec: { ports } });
  await registry.delete("gone");
  const contents = JSON.stringify(await contentsOf(registry));
  await registry.close();
  const base = `${import.meta.dirname}/format-${FORMAT_VERSION}.${kind}`;
  await Deno.writeFile(`${base}.gz`, gzipSync(await Deno.readFile(path)), { createNew: true });
  await Deno.writeFile(`${base}.json.gz`, gzipSync(contents), { createNew: true });
}
