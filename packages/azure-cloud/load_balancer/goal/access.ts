/** Who may reach a Service, as it is written. `security_group/sources.ts` makes the sources of rules from this. */
import { AzureError } from "../../errors.ts";
import { familyOf, isCidr } from "../../ip/addresses.ts";
import type { Service } from "../../services/service.ts";
import { type Annotations, quote } from "./annotations.ts";

export interface Access {
  /** The entries of the list of ranges, trimmed. Some may be empty, or not CIDRs. */
  ranges: string[];
  /** Service tags. Each gets rules of its own, and so may also be an address or a range. */
  tags: string[];
  /** Whether the virtual network, which Azure admits by default, is kept out too. */
  denyOthers: boolean;
  /** False if someone else writes the Service's security rules. */
  writesRules: boolean;
}

const DENY_ALL = "azure-deny-all-except-load-balancer-source-ranges";

export function readAccess(service: Service, annotations: Annotations): Access {
  const ranges = readRanges(service, annotations);
  const hasRanges = ranges.some(Boolean);
  const denyAll = annotations.flag(DENY_ALL);
  if (denyAll && !hasRanges) annotations.warn(DENY_ALL, "has no effect, since the Service has no source ranges");
  // Every rule is shared now, whatever this annotation says.
  annotations.raw("azure-shared-securityrule");
  return {
    ranges,
    tags: readTags(annotations),
    denyOthers: denyAll && hasRanges,
    writesRules: !annotations.flag("azure-disable-load-balancer-nsg-rule"),
  };
}

/** The API server checks the field and the older annotation. Only `azure-allowed-ip-ranges` may hold any text. */
function readRanges(service: Service, annotations: Annotations): string[] {
  const field = (service.spec?.loadBalancerSourceRanges ?? []).map((entry) => entry.trim());
  const allowed = entries(annotations, "azure-allowed-ip-ranges");
  if (field.length === 0) {
    const older = entries(annotations, "load-balancer-source-ranges");
    checkCidrs(older.filter(Boolean));
    return [...allowed, ...older];
  }
  if (allowed.some(Boolean)) {
    throw annotations.invalid("azure-allowed-ip-ranges", "it to be absent, since spec.loadBalancerSourceRanges is set");
  }
  checkCidrs(field);
  return field;
}

function checkCidrs(entries: string[]): void {
  const wrong = entries.find((entry) => !isCidr(entry));
  if (wrong === undefined) return;
  throw new AzureError("Invalid", `A source range is ${quote(wrong)}, expected a CIDR such as 10.0.0.0/8`);
}

function entries(annotations: Annotations, name: "azure-allowed-ip-ranges" | "load-balancer-source-ranges"): string[] {
  // This refuses a list of commas alone.
  annotations.allowList(name);
  return annotations.raw(name)?.split(",").map((entry) => entry.trim()) ?? [];
}

function readTags(annotations: Annotations): string[] {
  const tags = annotations.allowList("azure-allowed-service-tags");
  if (tags.every((tag) => /^[a-z][\w.-]*$/i.test(tag) || familyOf(tag) || isCidr(tag))) return [...new Set(tags)];
  throw annotations.invalid("azure-allowed-service-tags", "service tags separated by commas");
}
