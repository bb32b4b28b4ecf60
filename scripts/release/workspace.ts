/** The workspace's packages, as their `deno.json` files describe them. */
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT: string = fileURLToPath(new URL("../..", import.meta.url));

/** Matches the path of a test, or of a helper for tests. */
export const TEST_FILE = /_test\.ts$|[\\/]testdata[\\/]/;

export interface Package {
  /** The folder's name, such as `azure-imds`. */
  id: string;
  dir: string;
  name: string;
  version: string;
  /** The file of each entry point, by the specifier that users import. */
  entryPoints: Record<string, string>;
  /** The version range of each workspace package that it depends on, by name. */
  siblings: Record<string, string>;
}

interface Config {
  name: string;
  version: string;
  exports: Record<string, string>;
  imports?: Record<string, string>;
}

export function readPackages(root: string = ROOT): Package[] {
  const members = readdirSync(join(root, "packages")).sort().map((id) => {
    const dir = join(root, "packages", id);
    return { id, dir, config: JSON.parse(Deno.readTextFileSync(join(dir, "deno.json"))) as Config };
  });
  return members.map(({ id, dir, config: { name, version, exports, imports = {} } }) => {
    const entryPoints = Object.entries(exports).map(([subpath, file]) => [name + subpath.slice(1), join(dir, file)]);
    const siblings = members.flatMap(({ config: other }) => {
      const prefix = `jsr:${other.name}@`;
      const specifier = imports[other.name];
      return specifier?.startsWith(prefix) ? [[other.name, specifier.slice(prefix.length)]] : [];
    });
    return {
      id,
      dir,
      name,
      version,
      entryPoints: Object.fromEntries(entryPoints),
      siblings: Object.fromEntries(siblings),
    };
  });
}

/** The files at any depth under `dir` whose names end in `suffix`, in order. */
export function filesUnder(dir: string, suffix: string): string[] {
  const names = readdirSync(dir, { recursive: true, encoding: "utf8" });
  return names.filter((name) => name.endsWith(suffix)).sort().map((name) => join(dir, name));
}
