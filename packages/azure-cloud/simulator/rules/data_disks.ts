import type { ResourceRule } from "../state.ts";

/** The rules for data disks. */
export const dataDiskRules: ResourceRule[] = [];
