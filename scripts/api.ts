/** `deno task api`: rewrites the snapshots of the public API. */
import { join } from "node:path";
import { currentSnapshots } from "./release/snapshots.ts";
import { ROOT } from "./release/workspace.ts";

for (const [path, text] of await currentSnapshots(ROOT)) {
  await Deno.writeTextFile(join(ROOT, path), text);
  console.log(path);
}
