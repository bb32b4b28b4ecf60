import type { PublicIpAddress } from "../../arm/network_resources.ts";
import { TYPES } from "../../arm/resource_id.ts";
import type { ResourceRule } from "../state.ts";

const publicIps: ResourceRule<PublicIpAddress> = {
  type: TYPES.publicIp,
  prepare({ properties = {} }, previous, state) {
    const host = state.next("public IP");
    properties.ipAddress = previous?.properties?.ipAddress ?? `198.18.${host >> 8}.${host & 255}`;
  },
};

/** The rules for public IP addresses. */
export const publicIpRules: ResourceRule[] = [publicIps];
