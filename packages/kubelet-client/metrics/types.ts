/** One value of one series. */
export interface MetricSample {
  /** The series' name: its family's, or that with `_bucket`, `_sum` or `_count`. */
  name: string;
  /** Its labels. The object is frozen, and samples with the same labels may share it. */
  labels: Readonly<Record<string, string>>;
  /** Prometheus values are 64-bit floats, and may be `NaN` or infinite. */
  value: number;
  /** When it was sampled, if the page says. */
  timestampMs: number | undefined;
}

/** A metric and all its series. */
export interface MetricFamily {
  /** The metric's name. */
  name: string;
  /** Its description, or `""`. */
  help: string;
  /** Its declared type. */
  type: "counter" | "gauge" | "histogram" | "summary" | "untyped";
  /** Its series, in the page's order. */
  samples: MetricSample[];
}

/** A kubelet's metrics pages: `kubelet` is `/metrics`, and the others lie below it. */
export type MetricsEndpoint = "kubelet" | "cadvisor" | "resource" | "probes" | "slis";
