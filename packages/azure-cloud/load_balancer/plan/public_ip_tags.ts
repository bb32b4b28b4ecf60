/** Who owns a public IP and its DNS label. Each fact has two tags: cloud-provider-azure's, then the in-tree one. */
import type { PublicIpAddress } from "../../arm/network_resources.ts";
import { sameName } from "../../arm/resource_id.ts";
import type { Goal } from "../goal/goal.ts";
import type { Settings } from "../settings.ts";
import { withoutTags, withTags } from "./edits.ts";

const SERVICES = ["k8s-azure-service", "service"];
const CLUSTER = ["k8s-azure-cluster-name", "kubernetes-cluster-name"];
const LABEL_HOLDER = ["k8s-azure-dns-label-service", "kubernetes-dns-label-service"];

export function isReservedTag(key: string): boolean {
  return [...SERVICES, ...CLUSTER, ...LABEL_HOLDER].includes(key.toLowerCase());
}

/** The Services of this cluster that use a managed public IP. A user's, or another cluster's, has none. */
export function usersOf(ip: PublicIpAddress, settings: Settings): string[] {
  if (isOfAnotherCluster(ip, settings)) return [];
  return [...new Set(tagsAmong(ip, SERVICES).flatMap(([, value]) => serviceKeys(value)))];
}

export function isOfAnotherCluster(ip: PublicIpAddress, settings: Settings): boolean {
  const [cluster] = tagsAmong(ip, CLUSTER);
  return cluster !== undefined && cluster[1] !== settings.clusterName;
}

export function isUsedBy(ip: PublicIpAddress, goal: Goal, settings: Settings): boolean {
  return usersOf(ip, settings).some((user) => sameName(user, goal.key));
}

export function newOwnershipTags(goal: Goal, settings: Settings): Record<string, string> {
  return { ...all(SERVICES, goal.key), ...all(CLUSTER, settings.clusterName) };
}

/** Rewrites the list in whichever tags hold it. A `service` tag that means something else is left alone. */
export function withUsers(ip: PublicIpAddress, users: string[]): PublicIpAddress {
  const lists = tagsAmong(ip, SERVICES).filter(([, value]) => serviceKeys(value).length > 0);
  return withTags(ip, all(lists.map(([key]) => key), users.join(",")));
}

export function labelHolder(ip: PublicIpAddress): string | undefined {
  return tagsAmong(ip, LABEL_HOLDER)[0]?.[1];
}

export function withLabelHolder(ip: PublicIpAddress, holder: string | undefined): PublicIpAddress {
  if (holder === undefined) return withoutTags(ip, LABEL_HOLDER);
  return sameName(labelHolder(ip), holder) ? ip : withTags(ip, all(LABEL_HOLDER, holder));
}

/** The tags with these keys that are not blank, in the order of the keys. */
function tagsAmong(ip: PublicIpAddress, keys: string[]): [string, string][] {
  const tags = Object.entries(ip.tags ?? {});
  return keys.flatMap((wanted) => tags.filter(([key, value]) => sameName(key, wanted) && value?.trim()));
}

function serviceKeys(list: string): string[] {
  return list.split(",").map((entry) => entry.trim()).filter((entry) => /^[^/\s]+\/[^/\s]+$/.test(entry));
}

function all(keys: string[], value: string): Record<string, string> {
  return Object.fromEntries(keys.map((key) => [key, value]));
}
