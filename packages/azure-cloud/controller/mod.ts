export type { NodeIpamOptions } from "../ipam/options.ts";
export { type Controller, startController } from "./controller.ts";
export type {
  ConfigSecretOptions,
  ControllerLogger,
  ControllerName,
  ControllerOptions,
  LeaderElectionOptions,
} from "./options.ts";
