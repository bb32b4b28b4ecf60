import { type Family, parseRange, type Range } from "../../runtime/addresses.ts";
import { AzureError } from "../../runtime/error.ts";
import type { Service } from "../service.ts";
import { type Annotations, quote } from "./annotations.ts";

/** Who may reach the Service over one IP family, as the sources of security rules. Each source gets its own rules. */
export function readSources(service: Service, annotations: Annotations, family: Family, internal: boolean): string[] {
  const all = readRanges(service, annotations);
  const ranges = all.filter((range) => range.family === family);
  const limited = ranges.filter((range) => range.length > 0).map((range) => range.text);
  const tags = annotations.allowList("azure-allowed-service-tags");
  if (!tags.every((tag) => /^[a-z][\w.-]*$/i.test(tag) || parseRange(tag))) {
    throw annotations.invalid("azure-allowed-service-tags", "service tags separated by commas");
  }
  const isOpen = tags.length === 0 && (all.length === 0 || limited.length < ranges.length);
  // Azure's default rules already admit the virtual network to an internal address.
  if (isOpen) return internal ? [] : ["Internet"];
  const usable = tags.filter((tag) => (parseRange(tag)?.family ?? family) === family);
  return [...new Map([...limited, ...usable].map((source) => [source.toLowerCase(), source])).values()];
}

function readRanges(service: Service, annotations: Annotations): Range[] {
  const field = service.spec?.loadBalancerSourceRanges ?? [];
  const entries = field.length > 0 ? field : annotations.allowList("load-balancer-source-ranges");
  return entries.map((entry) => {
    const range = parseRange(entry.trim());
    if (range) return range;
    throw new AzureError("Invalid", `A source range is ${quote(entry)}, expected a CIDR such as 10.0.0.0/8`);
  });
}
