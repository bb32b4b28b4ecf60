import type { ResourceRule } from "../state.ts";

/** The rules for disks. */
export const diskRules: ResourceRule[] = [];
