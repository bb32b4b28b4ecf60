/** The ports that a Service listens on, and how the health of nodes is probed for each. */
import { AzureError } from "../../runtime/error.ts";
import type { Service, ServicePort } from "../service.ts";
import { isStandard, type Settings } from "../settings.ts";
import { type AnnotationName, type Annotations, quote } from "./annotations.ts";

export interface Listener {
  protocol: "TCP" | "UDP";
  port: number;
  nodePort: number | undefined;
  probe: HealthProbe | undefined;
}

export interface HealthProbe {
  /** Whether it is the one probe of all Services, rather than this port's own. */
  shared: boolean;
  protocol: "Tcp" | "Http" | "Https";
  port: number;
  /** As annotated or configured. */
  path: string | undefined;
  defaultPath: string;
  intervalSeconds: number;
  threshold: number;
}

const DEFAULTS = { shared: false, path: undefined, defaultPath: "/healthz", intervalSeconds: 5, threshold: 2 };

export function readListeners(service: Service, annotations: Annotations, settings: Settings): Listener[] {
  const ports = service.spec?.ports ?? [];
  if (ports.length === 0) throw new AzureError("Invalid", "The Service has no ports, expected at least one");
  return ports.flatMap((entry): Listener[] => {
    const { port, nodePort } = entry;
    const protocol = entry.protocol || "TCP";
    if (!isPort(port)) throw new AzureError("Invalid", `A port is ${port}, expected a number from 1 to 65535`);
    if (annotations.flag(`port_${port}_no_lb_rule`)) return [];
    if (protocol !== "TCP" && protocol !== "UDP") {
      throw new AzureError("Invalid", `The protocol of port ${port} is ${quote(protocol)}, expected TCP or UDP`);
    }
    const isProbed = !annotations.flag(`port_${port}_no_probe_rule`);
    const probe = isProbed ? readProbe(service, { ...entry, protocol, port }, annotations, settings) : undefined;
    return [{ protocol, port, nodePort, probe }];
  });
}

function readProbe(
  service: Service,
  entry: ServicePort & { port: number },
  annotations: Annotations,
  settings: Settings,
): HealthProbe | undefined {
  const isLocal = service.spec?.externalTrafficPolicy === "Local";
  if (!isLocal && settings.clusterServiceLoadBalancerHealthProbeMode === "shared") {
    const port = settings.clusterServiceSharedLoadBalancerHealthProbePort;
    const path = settings.clusterServiceSharedLoadBalancerHealthProbePath;
    return { ...DEFAULTS, shared: true, protocol: "Http", port, path };
  }
  if (!isLocal && entry.protocol === "UDP") return undefined;

  const own = (setting: "port" | "protocol" | "request-path" | "interval" | "num-of-probe") =>
    `port_${entry.port}_health-probe_${setting}` as const;
  const timing = readTiming(annotations, own("interval"), own("num-of-probe"));
  const annotatedPort = readProbePort(service, annotations, own("port"));
  const serviceProtocol = readProtocol(annotations, "azure-load-balancer-health-probe-protocol", settings);
  const servicePath = () => annotations.text("azure-load-balancer-health-probe-request-path");

  if (isLocal && annotatedPort === undefined) {
    // This probe asks kube-proxy, so what the application speaks does not matter.
    const port = requirePort(service.spec?.healthCheckNodePort, "The Service has no healthCheckNodePort");
    const path = serviceProtocol && serviceProtocol !== "Tcp" ? servicePath() : undefined;
    return { ...DEFAULTS, ...timing, protocol: serviceProtocol ?? "Http", port, path };
  }
  const portProtocol = readProtocol(annotations, own("protocol"), settings) ??
    (entry.appProtocol ? nearestProtocol(entry.appProtocol, settings) : undefined);
  const protocol = portProtocol ?? serviceProtocol ?? "Tcp";
  const paths = protocol === "Tcp" ? [] : [annotations.text(own("request-path")), servicePath()];
  return {
    ...DEFAULTS,
    ...timing,
    protocol,
    port: annotatedPort ??
      requirePort(entry.nodePort, `Port ${entry.port} has no nodePort to probe: allocate one, or set ${own("port")}`),
    path: paths.find(Boolean),
    // Each way to choose the protocol has the default of the Go provider that introduced it.
    defaultPath: portProtocol ? "/" : "/healthz",
  };
}

function readTiming(annotations: Annotations, ownInterval: AnnotationName, ownThreshold: AnnotationName) {
  const interval = annotations.integer("azure-load-balancer-health-probe-interval", 5, 59);
  const count = annotations.integer("azure-load-balancer-health-probe-num-of-probe", 2, 23);
  const intervalSeconds = annotations.integer(ownInterval, 5, 59) ?? interval ?? DEFAULTS.intervalSeconds;
  const threshold = annotations.integer(ownThreshold, 2, 23) ?? count ?? DEFAULTS.threshold;
  if (intervalSeconds * threshold < 120) return { intervalSeconds, threshold };
  throw new AzureError("Invalid", `${threshold} health probes ${intervalSeconds} s apart must take less than 120 s`);
}

/** The annotation names a port of the Service, whose node port is meant, or else gives a port of the node. */
function readProbePort(service: Service, annotations: Annotations, name: AnnotationName): number | undefined {
  const value = annotations.text(name)?.toLowerCase();
  if (value === undefined) return undefined;
  const named = service.spec?.ports?.find((entry) => entry.name === value || String(entry.port) === value);
  if (named) return requirePort(named.nodePort, `Port ${named.port} has no nodePort to probe`);
  if (/^\d+$/.test(value) && isPort(Number(value))) return Number(value);
  throw annotations.invalid(name, "a port number, or the name of one of the Service's ports");
}

function readProtocol(annotations: Annotations, name: AnnotationName, settings: Settings) {
  const value = annotations.text(name);
  if (value === undefined) return undefined;
  const protocol = nearestProtocol(value, settings);
  if (protocol.toLowerCase() !== value.toLowerCase()) {
    annotations.warn(name, `is ${quote(value)}, which a ${settings.loadBalancerSku} load balancer lacks: using TCP`);
  }
  return protocol;
}

function nearestProtocol(text: string, settings: Settings): HealthProbe["protocol"] {
  if (text.toLowerCase() === "http") return "Http";
  return text.toLowerCase() === "https" && isStandard(settings) ? "Https" : "Tcp";
}

export function requirePort(port: number | undefined, problem: string): number {
  if (isPort(port)) return port;
  throw new AzureError("Invalid", problem);
}

function isPort(port: number | undefined): port is number {
  return port !== undefined && Number.isInteger(port) && port >= 1 && port <= 65535;
}
