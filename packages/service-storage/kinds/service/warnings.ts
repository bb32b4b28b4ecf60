/** What is allowed in a Service but probably not meant. */
import { canonicalIP } from "../../allocation/ip.ts";
import { quote } from "../../api/failures.ts";
import type { Service } from "./types.ts";
import { isHeadless } from "./traits.ts";
import { TOPOLOGY_HINTS, TOPOLOGY_MODE } from "./validate.ts";

export function warningsFor({ metadata, spec }: Service): string[] {
  const warnings: string[] = [];
  if (metadata.annotations?.[TOPOLOGY_HINTS] !== undefined) {
    warnings.push(`annotation ${TOPOLOGY_HINTS} is deprecated; use ${TOPOLOGY_MODE}`);
  }
  const checkSpelling = (field: string, ip: string) => {
    const canonical = canonicalIP(ip);
    if (canonical !== ip) {
      warnings.push(
        `${field}: ${quote(ip)} is ${canonical ? `better written as ${quote(canonical)}` : "not an IP address"}`,
      );
    }
  };
  spec.externalIPs?.forEach((ip, index) => checkSpelling(`spec.externalIPs[${index}]`, ip));
  if (spec.loadBalancerIP) checkSpelling("spec.loadBalancerIP", spec.loadBalancerIP);
  if (isHeadless(spec)) {
    if (spec.loadBalancerIP) warnings.push("spec.loadBalancerIP is ignored for headless services");
    if (spec.externalIPs) warnings.push("spec.externalIPs is ignored for headless services");
    if (spec.sessionAffinity !== "None") warnings.push("spec.sessionAffinity is ignored for headless services");
  }
  if (spec.type !== "ExternalName") {
    if (spec.externalName) warnings.push('spec.externalName is ignored when spec.type is not "ExternalName"');
  } else if (spec.externalIPs) warnings.push('spec.externalIPs is ignored when spec.type is "ExternalName"');
  return warnings;
}
