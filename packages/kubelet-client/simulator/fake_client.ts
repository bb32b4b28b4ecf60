import type { HealthChecker, ProbeResult } from "../calls/health.ts";
import { KubeletError } from "../errors.ts";
import type { ConnectionInfo, ConnectionInfoGetter } from "../nodes/direct.ts";

/** Options of {@linkcode FakeKubeletClient}. */
export interface FakeKubeletClientOptions {
  /** The probe result of each node. Default: none, so every result is `unknown`. */
  health?: Record<string, ProbeResult> | undefined;
  /** The connection info of each node. Default: none, so every request fails. */
  connections?: Record<string, ConnectionInfo> | undefined;
}

function unknownNode(node: string): KubeletError {
  return new KubeletError("NoAddress", "the fake client has no answer for it", { node });
}

/**
 * A client with no kubelets, for code that needs only a {@linkcode HealthChecker} or a
 * {@linkcode ConnectionInfoGetter}. It does no I/O.
 *
 * @example
 * ```ts
 * import { FakeKubeletClient } from "@kube-ts/kubelet-client/testing";
 *
 * const client = new FakeKubeletClient({ health: { node1: { result: "success", output: "ok" } } });
 * console.log((await client.healthCheck("node1")).result, (await client.healthCheck("node2")).result);
 * ```
 */
export class FakeKubeletClient implements HealthChecker, ConnectionInfoGetter {
  readonly #health: Map<string, ProbeResult>;
  readonly #connections: Map<string, ConnectionInfo>;

  /** Makes a client that knows only the given answers. */
  constructor({ health = {}, connections = {} }: FakeKubeletClientOptions = {}) {
    this.#health = new Map(Object.entries(health));
    this.#connections = new Map(Object.entries(connections));
  }

  /** The node's given result, or else `unknown` with an error. */
  healthCheck(node: string): Promise<ProbeResult> {
    return Promise.resolve(this.#health.get(node) ?? { result: "unknown", output: "", error: unknownNode(node) });
  }

  /** The node's given connection info, or else a rejection. */
  connectionInfo(node: string): Promise<ConnectionInfo> {
    const info = this.#connections.get(node);
    return info ? Promise.resolve(info) : Promise.reject(unknownNode(node));
  }
}
