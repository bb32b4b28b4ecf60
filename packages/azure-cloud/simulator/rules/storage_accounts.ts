import type { ResourceRule } from "../state.ts";

/** The rules for storage accounts. */
export const storageAccountRules: ResourceRule[] = [];
