/** The `export` command. */
import { stringifyYaml } from "../encoding/yaml.ts";
import { ServiceRegistry } from "../control_plane/service_registry.ts";
import { type Flags, UsageError } from "./flags.ts";
import { openStore, rangesFor } from "./open_store.ts";

async function writeAll(to: { write(bytes: Uint8Array): Promise<number> }, text: string): Promise<void> {
  const bytes = new TextEncoder().encode(text);
  for (let done = 0; done < bytes.length;) done += await to.write(bytes.subarray(done));
}

/** A file is replaced only once the new one is whole and on disk. */
async function writeOut(text: string, path: string): Promise<void> {
  if (path === "-") return await writeAll(Deno.stdout, text);
  // A link, pipe or device is written through, never replaced.
  if (await Deno.lstat(path).then(({ isFile }) => !isFile, () => false)) return await Deno.writeTextFile(path, text);
  const partial = `${path}.partial`;
  const file = await Deno.create(partial);
  await writeAll(file, text).then(() => file.sync()).finally(() => file.close());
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
