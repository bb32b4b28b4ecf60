/** Rules for a Service's cluster IPs and families. */
import { familyOf } from "../../allocation/ip.ts";
import type { Causes } from "../../validation/causes.ts";
import { ipAddress } from "../../validation/formats.ts";
import { isHeadless, needsClusterIP } from "./traits.ts";
import type { ServiceSpec } from "./types.ts";

const IPS = "spec.clusterIPs";

export function validateAddresses(causes: Causes, spec: ServiceSpec): void {
  const { clusterIP, clusterIPs: ips = [], ipFamilies: families = [] } = spec;
  if (!clusterIP) {
    if (ips.length) {
      causes.invalid(IPS, ips, "must be empty when `clusterIP` is not specified");
    }
  } else if (!ips.length) {
    causes.required(IPS);
  } else if (ips[0] !== clusterIP) {
    causes.invalid(IPS, ips, "first value must match `clusterIP`");
  }

  const seen = new Set<string>();
  families.forEach((family, index) => {
    causes.oneOf(`spec.ipFamilies[${index}]`, family, ["IPv4", "IPv6"]);
    if (seen.has(family)) {
      causes.duplicate(`spec.ipFamilies[${index}]`, family);
    }
    seen.add(family);
  });
  causes.oneOf("spec.ipFamilyPolicy", spec.ipFamilyPolicy, ["PreferDualStack", "RequireDualStack", "SingleStack"]);

  if (ips.length > 2) {
    causes.invalid(IPS, ips, "may only hold up to 2 values");
  }
  ips.forEach((ip, index) => {
    if (index > 0 || ip !== "None") {
      causes.check(`${IPS}[${index}]`, ip, ipAddress);
    } else if (ips.length > 1) {
      causes.invalid(IPS, ips, "'None' must be the first and only value");
    }
  });
  const actual = ips.map(familyOf);
  if (actual.includes(undefined)) {
    return;
  }
  if (ips.length > 1 && new Set(actual).size === 1) {
    causes.invalid(IPS, ips, "may specify no more than one IP for each IP family");
  }
  actual.forEach((family, index) => {
    const declared = families[index];
    if ((declared !== "IPv4" && declared !== "IPv6") || declared === family) {
      return;
    }
    causes.invalid(
      `${IPS}[${index}]`,
      ips[index],
      `expected an ${declared} value as indicated by \`ipFamilies[${index}]\``,
    );
  });
}

/** A value may be added or released in second place, but none may change. */
function validateListChange(
  causes: Causes,
  key: "clusterIPs" | "ipFamilies",
  spec: ServiceSpec,
  old: ServiceSpec,
): void {
  const now = spec[key] ?? [];
  const before = old[key] ?? [];
  const fixed = now.length === before.length ? now.length : Math.min(1, now.length, before.length);
  for (let index = 0; index < fixed; index++) {
    if (now[index] !== before[index]) {
      causes.invalid(`spec.${key}[${key === "clusterIPs" ? index : 0}]`, now, "may not change once set");
    }
  }
  if (now.length >= before.length) {
    return;
  }
  if (!spec.clusterIPs?.length) {
    causes.invalid(`spec.${key}[0]`, now, "the primary value may not be unset");
  }
  if (now.length === 1 && spec.ipFamilyPolicy !== "SingleStack") {
    causes.invalid("spec.ipFamilyPolicy", spec.ipFamilyPolicy, "must be 'SingleStack' to release the secondary value");
  }
}

export function validateAddressChange(causes: Causes, spec: ServiceSpec, old: ServiceSpec): void {
  if (!needsClusterIP(spec) || !needsClusterIP(old)) {
    return;
  }
  validateListChange(causes, "clusterIPs", spec, old);
  if (!isHeadless(spec) && !isHeadless(old)) {
    validateListChange(causes, "ipFamilies", spec, old);
  }
}
