/** usage: check_tag.ts TAG. Prints the folder of the package that the tag may publish, or why it may not. */
import { packageOfTag } from "./release/tag.ts";
import { readPackages } from "./release/workspace.ts";

try {
  console.log((await packageOfTag(Deno.args[0] ?? "", readPackages(), fetch)).dir);
} catch (error) {
  console.error((error as Error).message);
  Deno.exitCode = 1;
}
