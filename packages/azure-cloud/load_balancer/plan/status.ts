import { canonicalAddress, familyOf } from "../../ip/addresses.ts";
import type { LoadBalancerStatus } from "../../services/service.ts";
import { Annotations } from "../goal/annotations.ts";
import type { Goal } from "../goal/goal.ts";
import { familiesOf } from "../goal/stacks.ts";
import type { Settings } from "../settings.ts";
import { addressOf, servingFrontends } from "./frontends.ts";
import { isUsedBy } from "./public_ip_tags.ts";
import type { World } from "./world.ts";

/** A public IP with no frontend counts as existing, with no address, so that the caller goes on to delete it. */
export function currentStatus(goal: Goal, world: World, settings: Settings): LoadBalancerStatus | undefined {
  const frontends = world.all("loadBalancer").flatMap((loadBalancer) => servingFrontends(loadBalancer, goal));
  if (frontends.length === 0 && !world.all("publicIp").some((ip) => isUsedBy(ip, goal, settings))) return undefined;
  const [first] = familiesOf(goal.service);
  const rank = (ip: string) => familyOf(ip) === first ? 0 : 1;
  const addresses = frontends.flatMap((frontend) => addressOf(frontend, world) || []);
  addresses.sort((a, b) => rank(a) - rank(b));
  const all = new Set(addresses.length > 0 ? [...addresses, ...additionalIps(goal)] : []);
  return { ingress: [...all].map((ip) => ({ ip })) };
}

function additionalIps({ service }: Goal): string[] {
  const entries = new Annotations(service.metadata?.annotations).list("azure-additional-public-ips");
  return entries.filter((entry) => familyOf(entry)).map(canonicalAddress);
}
