/** `deno task pack`: replaces `dist/` with an npm tarball of each package. */
import { rmSync } from "node:fs";
import { join, relative } from "node:path";
import { pack } from "./release/tarball.ts";
import { readPackages, ROOT } from "./release/workspace.ts";

const dist = join(ROOT, "dist");
rmSync(dist, { recursive: true, force: true });
await Deno.mkdir(dist);
for (const member of readPackages()) {
  try {
    console.log(relative(ROOT, await pack(member, ROOT, dist)));
  } catch (error) {
    console.error(`Cannot pack ${member.name}: ${(error as Error).message}`);
    Deno.exitCode = 1;
  }
}
