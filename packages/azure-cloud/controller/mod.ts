export { type Controller, startController } from "./controller.ts";
export type { ControllerLogger, ControllerName, ControllerOptions, LeaderElectionOptions } from "./options.ts";
