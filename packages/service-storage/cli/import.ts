/** The `import` command. */
import { parseRanges } from "../allocation/ranges.ts";
import { checkRanges, type RecordedRanges } from "../allocation/recorded_ranges.ts";
import { messageOf, quote } from "../api/failures.ts";
import type { Input } from "../api/meta.ts";
import type { Service } from "../kinds/service/types.ts";
import { printable } from "../encoding/text.ts";
import { isTree } from "../encoding/tree.ts";
import { parseYaml } from "../encoding/yaml.ts";
import type { ResourceRegistry } from "../registry/resource_registry.ts";
import { ServiceRegistry } from "../control_plane/service_registry.ts";
import { keyOf, parseStored } from "../registry/stored.ts";
import { decode } from "../schema/decode.ts";
import { serviceSchema } from "../kinds/service/schema.ts";
import { claimsOf } from "../kinds/service/allocate.ts";
import { slices } from "../stores/slices.ts";
import type { Store } from "../stores/store.ts";
import { readText } from "./files.ts";
import { type Flags, UsageError } from "./flags.ts";
import { openStore, rangesFor } from "./open_store.ts";
import { needsOtherRanges, nodePortClaims, RANGES_HINT } from "./claims.ts";

type Item = Input<Service> & { kind: string };

const UNTOUCHED = "Nothing was imported";
const AT_ONCE = 64;
const MAX_PROBLEMS = 20;

function itemsOf(document: unknown, kind?: string): Item[] {
  if (Array.isArray(document)) return document.flatMap((item) => itemsOf(item, kind));
  if (!isTree(document)) throw new Error("The file holds something other than Kubernetes objects");
  const own = String(document.kind ?? kind ?? "");
  if (own.endsWith("List")) return itemsOf(document.items ?? [], own.slice(0, -"List".length));
  if (own === "Service" || own === "Endpoints") return [{ ...document, kind: own } as Item];
  throw new Error(`The file holds an object of kind ${quote(own)}: expected only Service and Endpoints`);
}

function registryFor(registry: ServiceRegistry, { kind }: Item): ResourceRegistry<Service> {
  return kind === "Service" ? registry : registry.endpoints as unknown as ResourceRegistry<Service>;
}

/** Some objects could not be imported. Each has been reported. */
class ImportError extends Error {
  readonly failed: Item[];

  constructor(message: string, failed: Item[]) {
    super(message);
    this.failed = failed;
  }
}

/** Runs `work` on every item, then fails with all that went wrong. */
async function forEach(items: Item[], heading: string, work: (item: Item) => Promise<unknown>): Promise<void> {
  const problems: string[] = [];
  const failed: Item[] = [];
  for (const some of slices(items, AT_ONCE)) {
    await Promise.all(some.map((item) =>
      work(item).catch((error) => {
        const { namespace = "default", name = "" } = item.metadata ?? {};
        problems.push(`${item.kind} ${namespace}/${name}: ${messageOf(error)}`);
        failed.push(item);
      })
    ));
  }
  if (!problems.length) return;
  for (const problem of problems.slice(0, MAX_PROBLEMS)) console.error(printable(problem));
  throw new ImportError(`${problems.length} of ${items.length} objects failed. ${heading}`, failed);
}

/** Those that name their values go first, so that none of these is given to an object that would take any. */
async function restoreAll(registry: ServiceRegistry, items: Item[], heading: string): Promise<void> {
  const rank = (item: Item) => {
    if (item.spec?.clusterIP) return 0;
    return nodePortClaims(item).length ? 1 : 2;
  };
  for (const turn of [0, 1, 2]) {
    const some = items.filter((item) => rank(item) === turn);
    await forEach(
      some,
      heading,
      (item) => registryFor(registry, item).restore(item, { fieldValidation: "Strict" }),
    );
  }
}

/** Tries the objects against each other, in memory. */
async function dryRun(items: Item[], ranges: RecordedRanges): Promise<void> {
  try {
    await restoreAll(new ServiceRegistry(ranges), items, UNTOUCHED);
  } catch (error) {
    if (error instanceof ImportError && error.failed.some((item) => needsOtherRanges(item, ranges))) {
      console.error(RANGES_HINT);
    }
    throw error;
  }
}

/** Whether the store has this very object. Fails if another has its name, or one of its addresses or ports. */
async function isPresent(store: Store, item: Item): Promise<boolean> {
  const { name = "", namespace, uid } = item.metadata ?? {};
  const entry = await store.get(
    keyOf(item.kind === "Service" ? "services" : "endpoints", namespace || "default", name),
  );
  if (entry && parseStored(entry).metadata.uid === uid) return true;
  if (entry) throw new Error("another object of that name already exists");
  const [taken] = item.spec ? await store.claims(claimsOf(decode<Service>(serviceSchema, item))) : [];
  if (taken) throw new Error(`${taken.replace("/", " ")} is already allocated`);
  return false;
}

export async function importObjects(flags: Flags, path: string | undefined): Promise<void> {
  if (!path) throw new UsageError("import needs a FILE, or - for standard input");
  const onDuplicate = (key: string) => {
    throw new SyntaxError(`The file repeats the key ${quote(key)} in one object; is a "---" line missing?`);
  };
  const documents = await parseYaml(await readText(path, "the file"), { maxTokens: Infinity, onDuplicate });
  if (!documents.length) throw new Error(`The file ${quote(path)} is empty`);
  const items = itemsOf(documents);
  const store = await openStore(flags, { create: !flags["dry-run"], missingIsEmpty: true });
  try {
    const ranges = await rangesFor(flags, store, (documents[0] as { ranges?: RecordedRanges }).ranges);
    // First the objects are tried against each other, then against the store, which is only read.
    await dryRun(items, ranges);
    await checkRanges(store, parseRanges(ranges.clusterIPRange, ranges.nodePortRange));
    const present = new Set<Item>();
    await forEach(items, UNTOUCHED, async (item) => await isPresent(store, item) && present.add(item));
    const missing = items.filter((item) => !present.has(item));
    if (!flags["dry-run"]) {
      await restoreAll(new ServiceRegistry({ store, ...ranges }), missing, "Run the import again to finish it");
    }
    console.log(
      `${flags["dry-run"] ? "Would import" : "Imported"} ${missing.length} objects; ${present.size} were there already`,
    );
  } finally {
    await store.close();
  }
}
