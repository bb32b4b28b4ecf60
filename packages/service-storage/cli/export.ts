/** The `export` command. */
import { stringifyYaml } from "../encoding/yaml.ts";
import { ServiceRegistry } from "../registry/service_registry.ts";
import { type Flags, UsageError } from "./flags.ts";
import { openStore, rangesFor } from "./open_store.ts";

/** A file is replaced only once the new one is whole and on disk. */
async function writeOut(text: string, path: string): Promise<void> {
  const bytes = new Blob([text]).stream();
  if (path === "-") return await bytes.pipeTo(Deno.stdout.writable, { preventClose: true });
  const partial = `${path}.partial`;
  const file = await Deno.create(partial);
  await bytes.pipeTo(file.writable, { preventClose: true });
  await file.sync();
  file.close();
  await Deno.rename(partial, path);
}

export async function exportObjects(flags: Flags, path = "-"): Promise<void> {
  const { output = /\.ya?ml$/i.test(path) ? "yaml" : "json" } = flags;
  if (output !== "json" && output !== "yaml") throw new UsageError("--output must be json or yaml");
  const store = await openStore(flags, { create: false });
  try {
    const ranges = await rangesFor({}, store);
    const registry = new ServiceRegistry({ store, ...ranges });
    const { items: services, metadata } = await registry.list();
    const { items: endpoints } = await registry.endpoints.list({ ...metadata, resourceVersionMatch: "Exact" });
    const list = { kind: "List", apiVersion: "v1", ranges, items: [...services, ...endpoints] };
    await writeOut(output === "yaml" ? await stringifyYaml(list) : `${JSON.stringify(list)}\n`, path);
    console.error(`Exported ${services.length} Services and ${endpoints.length} Endpoints`);
  } finally {
    await store.close();
  }
}
