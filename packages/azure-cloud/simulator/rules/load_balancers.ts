import type { ResourceRule } from "../state.ts";

/** The rules for load balancers. */
export const loadBalancerRules: ResourceRule[] = [];
