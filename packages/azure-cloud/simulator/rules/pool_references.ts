import type { ResourceRule } from "../state.ts";

/** The rules for pool references. */
export const poolReferenceRules: ResourceRule[] = [];
