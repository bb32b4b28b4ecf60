/**
 * Stand-ins for tests: a small in-process kubelet, an API server in front of several, and a client with no kubelets.
 *
 * @module
 */
export { ApiServerSimulator, type ApiServerSimulatorOptions } from "./simulator/api_server.ts";
export { FakeKubeletClient, type FakeKubeletClientOptions } from "./simulator/fake_client.ts";
export { type KubeletServer, KubeletSimulator } from "./simulator/kubelet.ts";
export type { ListenOptions, SimulatorServer } from "./simulator/server.ts";
export type { KubeletSimulatorOptions, SimulatedPod, SimulatedProcess } from "./simulator/state.ts";
