/** Which package may import which, and that no modules import each other in a circle. */
import { relative, sep } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { deno } from "./run.ts";
import { filesUnder, type Package, readPackages } from "./workspace.ts";

const ALLOWED_EDGES = ["service-storage -> kubelet-client", "azure-cloud -> azure-imds"];

interface Resolution {
  specifier?: string;
  error?: string;
}

interface Module {
  specifier: string;
  error?: string;
  dependencies?: { specifier: string; code?: Resolution; type?: Resolution }[];
}

interface Import {
  from: string;
  to: string;
  /** The specifier as the source has it. */
  written: string;
}

/** Every import of one local file by another: static, dynamic and type-only, in tests too. */
async function readImports(root: string, packages: Package[]): Promise<{ imports: Import[]; errors: string[] }> {
  const imports: Import[] = [], errors: string[] = [];
  for (const { dir } of packages) {
    const files = filesUnder(dir, ".ts").map((file) => pathToFileURL(file).href);
    const all = `data:text/javascript,${encodeURI(files.map((url) => `import"${url}";`).join(""))}`;
    const { modules } = JSON.parse(await deno(["info", "--json", all], root)) as { modules: Module[] };
    for (const { specifier, error, dependencies = [] } of modules) {
      if (error) errors.push(error);
      if (!files.includes(specifier)) continue;
      const from = fileURLToPath(specifier);
      for (const { specifier: written, code, type } of dependencies) {
        const { specifier: target, error } = code ?? type ?? {};
        if (error) errors.push(`${relative(root, from)}: ${error}`);
        else if (target?.startsWith("file:")) imports.push({ from, to: fileURLToPath(target), written });
      }
    }
  }
  return { imports, errors };
}

function edgeProblem({ from, to, written }: Import, packages: Package[]): string | undefined {
  const owner = (file: string) => packages.find(({ dir }) => file.startsWith(dir + sep));
  const importer = owner(from)!, imported = owner(to);
  if (importer === imported || written === "#assert") return;
  if (!imported) return `imports "${written}", which is outside its package`;
  const edge = `${importer.id} -> ${imported.id}`;
  if (!ALLOWED_EDGES.includes(edge)) return `imports "${written}", but ${edge} is not allowed`;
  if (!(written in imported.entryPoints)) return `imports "${written}", which is no entry point of ${imported.name}`;
  if (!importer.siblings[imported.name]) return `imports "${written}", but its deno.json gives no jsr: range for it`;
}

/** At least one cycle of each group of modules that has any. Each begins and ends with the same file. */
function findCycles(imports: Import[]): string[][] {
  const outgoing = Map.groupBy(imports, ({ from }) => from), finished = new Set<string>(), cycles: string[][] = [];
  function visit(file: string, trail: string[]): void {
    if (finished.has(file)) return;
    if (trail.includes(file)) return void cycles.push([...trail.slice(trail.indexOf(file)), file]);
    for (const { to } of outgoing.get(file) ?? []) visit(to, [...trail, file]);
    finished.add(file);
  }
  for (const file of outgoing.keys()) visit(file, []);
  return cycles;
}

/** One line for each fault in the imports of the workspace at `root`. */
export async function importProblems(root: string): Promise<string[]> {
  const packages = readPackages(root), { imports, errors } = await readImports(root, packages);
  const short = (file: string) => relative(root, file);
  const edges = imports.flatMap((entry) => {
    const problem = edgeProblem(entry, packages);
    return problem ? [`${short(entry.from)} ${problem}`] : [];
  });
  return [...errors, ...edges, ...findCycles(imports).map((cycle) => `cycle: ${cycle.map(short).join(" -> ")}`)];
}
