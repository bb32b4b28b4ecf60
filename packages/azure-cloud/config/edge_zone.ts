import type { Config } from "./config.ts";

/** The `extendedLocation` of new network resources, or `undefined` if the cluster is not in an edge zone. */
export function extendedLocationOf(
  { extendedLocationName: name, extendedLocationType: type }: Pick<
    Config,
    "extendedLocationName" | "extendedLocationType"
  >,
): { name: string; type: string } | undefined {
  return name && type ? { name, type } : undefined;
}
