import type { ResourceRule } from "../state.ts";

/** The rules for security groups. */
export const securityGroupRules: ResourceRule[] = [];
