/** Objects as the rows that kubectl prints. */
import type { Endpoints } from "../api/endpoints.ts";
import type { ApiObject, ObjectList } from "../api/meta.ts";
import type { Service } from "../api/service.ts";
import { endpointsColumns } from "../endpoints/table.ts";
import { serviceColumns } from "../service/table.ts";
import type { Column } from "./columns.ts";

/** A `meta.k8s.io/v1` Table. */
export interface Table {
  /** Always `Table`. */
  kind: "Table";
  /** Always `meta.k8s.io/v1`. */
  apiVersion: "meta.k8s.io/v1";
  /** The version that was read, and the token for the next page if there is one. */
  metadata: { resourceVersion?: string | undefined; continue?: string | undefined };
  /** The columns. Only `-o wide` shows those with a priority above 0. */
  columnDefinitions: { name: string; type: "string"; format: string; description: string; priority: number }[];
  /** One for each object. */
  rows: { cells: string[]; object?: object | undefined }[];
}

/** Options of {@linkcode toTable}. */
export interface TableOptions {
  /** How much of its object each row carries. Defaults to `Metadata`. */
  includeObject?: "None" | "Metadata" | "Object" | undefined;
  /** Gives the time for ages. Defaults to `Date`. */
  clock?: { now(): number } | undefined;
}

export function partialMetadata({ metadata }: { metadata: object }): object {
  return { kind: "PartialObjectMetadata", apiVersion: "meta.k8s.io/v1", metadata };
}

/** Lays out an object or a list as `kubectl get` shows it. */
export function toTable(
  source: Service | Endpoints | ObjectList<Service | Endpoints>,
  options: TableOptions = {},
): Table {
  const { includeObject = "Metadata", clock = Date } = options;
  const columns: Column<ApiObject>[] = source.kind.startsWith("Service") ? serviceColumns : endpointsColumns;
  const now = clock.now();
  return {
    kind: "Table",
    apiVersion: "meta.k8s.io/v1",
    metadata: "items" in source ? source.metadata : { resourceVersion: source.metadata.resourceVersion },
    columnDefinitions: columns.map(({ name, format = "", description, priority = 0 }) => {
      return { name, type: "string", format, description, priority };
    }),
    rows: ("items" in source ? source.items : [source]).map((object) => ({
      cells: columns.map(({ cell }) => String(cell(object, now))),
      object: includeObject === "Object" ? object : includeObject === "None" ? undefined : partialMetadata(object),
    })),
  };
}
