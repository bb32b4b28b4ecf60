/** The snapshots of the public API in `api/`. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { compiler } from "./run.ts";
import { readPackages } from "./workspace.ts";

/** What each snapshot should hold now, by its path from `root`. */
export async function currentSnapshots(root: string): Promise<Map<string, string>> {
  const packages = readPackages(root);
  const entryPoints = Object.assign({}, ...packages.map((member) => member.entryPoints));
  const described: Record<string, string> = JSON.parse(
    await compiler("describe_api.ts", [JSON.stringify(entryPoints)]),
  );
  return new Map(packages.map(({ id, entryPoints }) => {
    const sections = Object.keys(entryPoints).sort().map((name) => `// ===== ${name} =====\n\n${described[name]}\n`);
    return [`api/${id}.txt`, sections.join("\n")];
  }));
}

/** The paragraphs of `text` that `other` lacks, without the lines that their namesakes in `other` have too. */
function missingFrom(other: string, text: string): string[] {
  const paragraphs = (snapshot: string) =>
    snapshot.split(/^(?=\/\/ =====)/m).flatMap((section) => {
      const [heading = "", ...declarations] = section.trim().split("\n\n");
      const entryPoint = heading.split(" ")[2];
      return declarations.map((declaration) => `${entryPoint}: ${declaration}`.split("\n"));
    });
  const others = new Map(paragraphs(other).map(([first, ...rest]) => [first, rest]));
  return paragraphs(text).flatMap(([first = "", ...rest]) => {
    const namesake = others.get(first);
    if (!namesake) {
      return [first];
    }
    return rest.filter((line) => !namesake.includes(line)).map((line) => `${first} ${line.trim()}`);
  });
}

/** A report on each snapshot that the source no longer matches. */
export async function snapshotProblems(root: string): Promise<string[]> {
  return [...await currentSnapshots(root)].flatMap(([path, current]) => {
    const file = join(root, path);
    const stored = existsSync(file) ? Deno.readTextFileSync(file).replaceAll("\r\n", "\n") : "";
    if (stored === current) {
      return [];
    }
    return [[
      `${path} does not match the source. If the change is meant, run \`deno task api\` and commit the result`,
      ...missingFrom(current, stored).map((line) => `- ${line}`),
      ...missingFrom(stored, current).map((line) => `+ ${line}`),
    ].join("\n")];
  });
}
