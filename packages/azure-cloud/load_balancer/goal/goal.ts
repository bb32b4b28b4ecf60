/** Turns a Service into a checked statement of what it should have in Azure. Nothing later reads annotations. */
import { TYPES } from "../../arm/resource_id.ts";
import { parseTags } from "../../config/tags.ts";
import { canonicalAddress, familyOf } from "../../runtime/addresses.ts";
import { AzureError } from "../../runtime/error.ts";
import type { Service } from "../service.ts";
import { balancesPerVmSet, isStandard, networkId, type Settings } from "../settings.ts";
import { type Access, readAccess } from "./access.ts";
import { Annotations, isResourceName, type Notice, quote } from "./annotations.ts";
import { type Listener, readListeners } from "./listeners.ts";
import { type Port, readPorts } from "./ports.ts";
import { readStacks, type Stack } from "./stacks.ts";

export interface Goal {
  service: Service;
  /** `namespace/name`, as in the ownership tags of public IPs. */
  key: string;
  /** Starts the name of each frontend, rule and probe that the Service owns. */
  prefix: string;
  publicIpGroup: string;
  /** Absent when the Service should have nothing. */
  wants: Wants | undefined;
  notices: Notice[];
}

export type EnsureGoal = Goal & { wants: Wants };

export interface Wants {
  internal: boolean;
  /** For an internal Service, where its frontends are. Only an annotated subnet shows in names. */
  subnet: { id: string; annotated: string | undefined } | undefined;
  /** The VM sets whose load balancers may take the Service; none means the primary one. */
  vmSets: string[] | "any";
  stacks: Stack[];
  /** Every port of the Service, whether or not it gets a rule. */
  ports: Port[];
  listeners: Listener[];
  /** Whether `externalTrafficPolicy` is `Local`. */
  isLocal: boolean;
  /** Whether packets reach a node with the frontend's address and port. If not, they go to the node port. */
  floatingIp: boolean;
  /** Addresses that something else routes to the nodes. They get no frontend, but are opened and reported. */
  additionalIps: string[];
  /** One rule for every port and protocol. */
  allPorts: boolean;
  clientAffinity: boolean;
  idleTimeoutMinutes: number;
  tcpReset: boolean;
  access: Access;
  /** Empty clears the label; absent leaves it. */
  dnsLabel: string | undefined;
  publicIpTags: Record<string, string>;
  /** Absent leaves them. */
  ipTags: { ipTagType: string; tag: string }[] | undefined;
}

export function isEnsure(goal: Goal): goal is EnsureGoal {
  return goal.wants !== undefined;
}

export function prefixOf(service: Service): string {
  const uid = service.metadata?.uid;
  if (uid && /^[a-z0-9][a-z0-9-]*$/i.test(uid)) return `a${uid.replaceAll("-", "")}`.slice(0, 32);
  throw new TypeError(`Cannot name a load balancer: the Service's metadata.uid is ${quote(uid)}, expected a UUID`);
}

/** The goal of having nothing. No annotation can make it fail. */
export function deleteGoal(service: Service, settings: Settings): Goal {
  const { name, namespace, annotations } = service.metadata ?? {};
  const key = `${namespace || "default"}/${name ?? ""}`;
  // The key goes into a list in a tag, and must be found there again.
  if (!/^[\w.-]+\/[\w.-]+$/.test(key)) {
    throw new TypeError(`Cannot find the load balancer of Service ${quote(key)}: expected a valid namespace and name`);
  }
  const group = new Annotations(annotations).text("azure-load-balancer-resource-group");
  return {
    service,
    key,
    prefix: prefixOf(service),
    publicIpGroup: group && isResourceName(group) ? group : settings.resourceGroup,
    wants: undefined,
    notices: [],
  };
}

export function ensureGoal(service: Service, settings: Settings): EnsureGoal {
  const identity = deleteGoal(service, settings);
  if (settings.multipleStandardLoadBalancerConfigurations.length > 0) {
    throw new AzureError("Unsupported", "The config key multipleStandardLoadBalancerConfigurations is not supported");
  }
  const annotations = new Annotations(service.metadata?.annotations);
  const wants = readWants(service, annotations, settings);
  return { ...identity, wants, notices: annotations.finish() };
}

function readWants(service: Service, annotations: Annotations, settings: Settings): Wants {
  const internal = readInternal(annotations);
  const vmSets = balancesPerVmSet(settings) ? annotations.list("azure-load-balancer-mode") : [];
  const ports = readPorts(service);
  const allPorts = internal && isStandard(settings) &&
    annotations.flag("azure-load-balancer-enable-high-availability-ports");
  return {
    internal,
    subnet: internal ? readSubnet(annotations, settings) : undefined,
    vmSets: vmSets.join().toLowerCase() === "__auto__" ? "any" : vmSets,
    stacks: readStacks(service, annotations, internal),
    ports,
    listeners: readListeners(service, annotations, settings, { ports, internal, allPorts }),
    allPorts,
    isLocal: service.spec?.externalTrafficPolicy === "Local",
    floatingIp: !annotations.flag("azure-disable-load-balancer-floating-ip"),
    additionalIps: readAdditionalIps(annotations),
    clientAffinity: service.spec?.sessionAffinity === "ClientIP",
    idleTimeoutMinutes: annotations.integer("azure-load-balancer-tcp-idle-timeout", 4, 100) ?? 4,
    tcpReset: isStandard(settings) && !annotations.flag("azure-load-balancer-disable-tcp-reset"),
    access: readAccess(service, annotations),
    ...(internal ? { dnsLabel: undefined, publicIpTags: {}, ipTags: undefined } : readPublicIpWants(annotations)),
  };
}

/** The Go provider takes `True` to mean public. Rather than expose the Service, or differ from it, refuse. */
function readInternal(annotations: Annotations): boolean {
  const value = annotations.raw("azure-load-balancer-internal") ?? "";
  if (value === "true" || /^(false)?$/i.test(value)) return value === "true";
  throw annotations.invalid("azure-load-balancer-internal", 'exactly "true" or "false"');
}

function readAdditionalIps(annotations: Annotations): string[] {
  const addresses = annotations.list("azure-additional-public-ips");
  if (addresses.every((address) => familyOf(address))) return [...new Set(addresses.map(canonicalAddress))];
  throw annotations.invalid("azure-additional-public-ips", "IP addresses separated by commas");
}

function readSubnet(annotations: Annotations, settings: Settings): Wants["subnet"] {
  const annotated = annotations.resourceName("azure-load-balancer-internal-subnet");
  const name = annotated ?? settings.subnetName;
  if (!settings.vnetName || !name) {
    throw new AzureError("Invalid", "An internal load balancer needs the config keys vnetName and subnetName");
  }
  return { id: networkId(settings, settings.vnetResourceGroup, TYPES.subnet, settings.vnetName, name), annotated };
}

function readPublicIpWants(annotations: Annotations): Pick<Wants, "dnsLabel" | "publicIpTags" | "ipTags"> {
  annotations.resourceName("azure-load-balancer-resource-group");
  const dnsLabel = annotations.raw("azure-dns-label-name")?.trim().toLowerCase();
  if (dnsLabel && !/^[a-z][a-z0-9-]{1,61}[a-z0-9]$/.test(dnsLabel)) {
    throw annotations.invalid("azure-dns-label-name", "3 to 63 letters, digits and hyphens, starting with a letter");
  }
  const { tags, skipped } = parseTags(annotations.text("azure-pip-tags") ?? "");
  for (const entry of skipped) annotations.warn("azure-pip-tags", `has ${quote(entry)}, which is not key=value`);
  const ipTags = annotations.list("azure-pip-ip-tags").map((entry) => {
    const [ipTagType, tag, ...rest] = entry.split("=").map((part) => part.trim());
    if (ipTagType && tag && rest.length === 0) return { ipTagType, tag };
    // Skipping the entry would replace the public IP over a typing mistake.
    throw annotations.invalid("azure-pip-ip-tags", "type=tag pairs separated by commas");
  });
  const hasIpTags = annotations.raw("azure-pip-ip-tags") !== undefined;
  return { dnsLabel, publicIpTags: tags, ipTags: hasIpTags ? ipTags : undefined };
}
