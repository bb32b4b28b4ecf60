/** The kinds that a control plane stores besides Services and Endpoints. To add one, list its definition here. */
import type { ResourceDefinition } from "../registry/definition.ts";

export const BUILT_IN_KINDS: readonly ResourceDefinition[] = [];
