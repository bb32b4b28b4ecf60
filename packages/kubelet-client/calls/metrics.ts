import { KubeletError } from "../errors.ts";
import { parseMetricsStream } from "../metrics/parser.ts";
import type { MetricFamily, MetricsEndpoint } from "../metrics/types.ts";
import type { Call, Caller, StreamOptions } from "./caller.ts";

export const METRICS_ENDPOINTS: readonly MetricsEndpoint[] = ["kubelet", "cadvisor", "resource", "probes", "slis"];

function metricsCall(endpoint: MetricsEndpoint): Call {
  if (!METRICS_ENDPOINTS.includes(endpoint)) {
    throw new TypeError(
      `Cannot read the metrics ${JSON.stringify(endpoint)}: choose from ${METRICS_ENDPOINTS.join(", ")}`,
    );
  }
  const headers = { "accept": "text/plain; version=0.0.4", "accept-encoding": "gzip" };
  return { path: endpoint === "kubelet" ? "/metrics" : `/metrics/${endpoint}`, headers };
}

export async function metricsText(
  caller: Caller,
  endpoint: MetricsEndpoint,
  options: StreamOptions,
): Promise<ReadableStream<Uint8Array>> {
  const idleTimeoutMs = options.idleTimeoutMs ?? options.timeoutMs ?? caller.limits.timeoutMs;
  return (await caller.stream(metricsCall(endpoint), { ...options, idleTimeoutMs })).body;
}

export async function* metricFamilies(
  caller: Caller,
  endpoint: MetricsEndpoint,
  options: StreamOptions,
): AsyncGenerator<MetricFamily, void> {
  const page = await metricsText(caller, endpoint, options);
  try {
    yield* parseMetricsStream(page, { maxFamilyBytes: caller.limits.maxResponseBytes });
  } catch (cause) {
    const error = cause instanceof SyntaxError ? new KubeletError("InvalidResponse", cause.message, { cause }) : cause;
    throw caller.locate(error, metricsCall(endpoint));
  }
}
