/**
 * A simulated Instance Metadata Service, and a clock that never waits, for testing code off Azure.
 *
 * @module
 */
export type { ScheduledEvent } from "./events/event.ts";
export type { SimulatedEvents } from "./simulator/events.ts";
export type { ImdsFault } from "./simulator/faults.ts";
export type { SimulatedIdentity, TokenRequest } from "./simulator/identity.ts";
export {
  ImdsSimulator,
  type ImdsSimulatorOptions,
  type ListenOptions,
  type LoggedRequest,
} from "./simulator/simulator.ts";
export { VirtualClock } from "./simulator/virtual_clock.ts";
export type { Clock } from "./time/clock.ts";
