/** The definitions of all built-in kinds. */
import { parseRanges } from "../allocation/ranges.ts";
import { BUILT_IN_KINDS } from "../kinds/built_in.ts";
import { endpointsDefinition } from "../kinds/endpoints/definition.ts";
import { serviceDefinition } from "../kinds/service/definition.ts";
import type { ResourceDefinition } from "../registry/definition.ts";

export const DEFINITIONS: ResourceDefinition[] = [
  serviceDefinition(parseRanges("10.96.0.0/16", "30000-32767")),
  endpointsDefinition,
  ...BUILT_IN_KINDS,
];
