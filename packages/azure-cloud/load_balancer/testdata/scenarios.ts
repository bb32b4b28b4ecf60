/** Random clusters, Services and faults, and a plain statement of what each Service should get. */
import * as fc from "fast-check";
import type { ConfigInput } from "../../config/config.ts";
import type { AzureSimulator } from "../../simulator/simulator.ts";
import type { Service } from "../service.ts";
import { INTERNAL, prefix, service } from "./cluster.ts";

export const SERVICE_COUNT = 4;

export const configs: fc.Arbitrary<ConfigInput> = fc.tuple(
  fc.constantFrom<ConfigInput>(
    {},
    { loadBalancerSku: "basic" },
    { enableMultipleStandardLoadBalancers: true },
    { loadBalancerBackendPoolConfigurationType: "nodeIP" },
    { clusterServiceLoadBalancerHealthProbeMode: "shared", cloudProviderBackoff: true },
  ),
  fc.constantFrom("standard", "vmss"),
).map(([config, vmType]) => ({ ...config, vmType, primaryAvailabilitySetName: "a", primaryScaleSetName: "a" }));

const shapes = fc.record({
  address: fc.constantFrom("own", "own", "other group", "user's", "first Service's", "internal", "fixed internal"),
  families: fc.constantFrom(["IPv4"], ["IPv4"], ["IPv6"], ["IPv4", "IPv6"], ["IPv6", "IPv4"]),
  ports: fc.subarray(["TCP/80", "UDP/80", "TCP/443"], { minLength: 1 }),
  ranges: fc.subarray(["10.0.0.0/8", "192.0.2.0/24", "2001:db8:1::/48"]),
  sharesRules: fc.boolean(),
  isLocal: fc.boolean(),
  extras: fc.subarray(["dns", "ip tags", "no ip tags", "probe", "tags"]),
});

export type Shape = typeof shapes extends fc.Arbitrary<infer T> ? T : never;

/** `undefined` deletes the Service. */
const edits = fc.array(fc.tuple(fc.nat(SERVICE_COUNT - 1), fc.option(shapes, { nil: undefined, freq: 5 })), {
  minLength: 1,
  maxLength: 3,
});

export const faults = fc.record({
  kind: fc.constantFrom("none", "412", "429", "500", "503 but applied", "failed operation", "crash", "crash"),
  skip: fc.nat(14),
});

export type Fault = typeof faults extends fc.Arbitrary<infer T> ? T : never;

export const steps = fc.array(fc.record({ edits, fault: faults, notReady: fc.subarray([0, 2]) }), {
  minLength: 1,
  maxLength: 5,
});

export function inject(azure: AzureSimulator, { kind, skip }: Fault): void {
  const write = { match: { kind: "write" }, skip: skip % 5 } as const;
  if (kind === "412") azure.inject({ ...write, status: 412, times: 1 + skip });
  if (kind === "429") azure.inject({ skip, status: 429, retryAfterMs: 1000 });
  if (kind === "500") azure.inject({ skip, status: 500, times: 2 });
  if (kind === "503 but applied") azure.inject({ ...write, status: 503, afterApplying: true });
  if (kind === "failed operation") azure.inject({ ...write, failOperation: { code: "InternalExecutionError" } });
  if (kind === "crash") crashAfter(azure, skip * 2);
}

/** The call after `count` others takes effect, and then the provider never hears from Azure again. */
export function crashAfter(azure: AzureSimulator, count: number): void {
  const match = ({ kind }: { kind: string }) => kind !== "token";
  azure.inject({ match, skip: count, disconnect: true, afterApplying: true });
  azure.inject({ match, skip: count, disconnect: true, times: Infinity });
}

/** Services that share an address get ports of their own. The last one shares none, and is behind VM set `b`. */
export function describe(number: number, shape: Shape) {
  const isLast = number === SERVICE_COUNT - 1;
  const isInternal = shape.address.endsWith("internal");
  const borrows = !isLast && (shape.address === "first Service's" ? number > 0 : /user|fixed/.test(shape.address));
  const families = borrows ? ["IPv4"] : shape.families;
  const ports = shape.ports.map((text, index) => ({
    protocol: text.slice(0, 3),
    port: Number(text.slice(4)) + (borrows ? 1000 * (number + 1) : 0),
    nodePort: 30000 + number * 10 + index,
  }));
  const has = (extra: Shape["extras"][number]) => shape.extras.includes(extra) && !isInternal && !borrows;
  const manifest: Service = service(number, {
    ...isInternal && INTERNAL,
    ...isLast && { "azure-load-balancer-mode": "b" },
    ...shape.address === "other group" && { "azure-load-balancer-resource-group": "ips" },
    ...borrows && isInternal && { "azure-load-balancer-ipv4": "10.224.9.9" },
    ...borrows && !isInternal && { "azure-pip-name": shape.address === "user's" ? "users" : `kubernetes-${prefix(0)}` },
    ...shape.sharesRules && { "azure-shared-securityrule": "true" },
    ...has("dns") && { "azure-dns-label-name": `svc-${number}` },
    ...has("ip tags") && { "azure-pip-ip-tags": "RoutingPreference=Internet" },
    ...has("no ip tags") && { "azure-pip-ip-tags": "" },
    ...shape.extras.includes("probe") && { "azure-load-balancer-health-probe-protocol": "http" },
    ...shape.extras.includes("tags") && { "azure-pip-tags": `owner=${number}` },
  }, {
    ports,
    ipFamilies: families,
    loadBalancerSourceRanges: shape.ranges,
    ...shape.isLocal && { externalTrafficPolicy: "Local", healthCheckNodePort: 32000 + number },
  });

  /** What must be balanced and what must be admitted, given the Service's addresses, and nothing else. */
  const expected = (addresses: string[]) => {
    const pairs = addresses.flatMap((address) => ports.map((port) => ({ address, ...port })));
    const admitted = pairs.flatMap(({ address, protocol, port }) => {
      const ranges = shape.ranges.filter((range) => range.includes(":") === address.includes(":"));
      const sources = shape.ranges.length > 0 ? ranges : isInternal ? [] : ["Internet"];
      const target = `${address} ${protocol} ${port}`;
      return sources.map((source) => `${source} -> ${target}`);
    });
    return { balanced: pairs.map(({ address, protocol, port }) => `${address} ${protocol} ${port}`), admitted };
  };
  return { manifest, families, expected, mayLackItsIp: borrows && shape.address === "first Service's" };
}
