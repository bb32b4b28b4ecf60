import { AzureInstances, type Instances } from "../instances/instances.ts";
import { createZones, type Zones } from "../instances/zones.ts";
import { AzureRoutes, type Routes } from "../routes/routes.ts";
import type { CloudContext } from "./context.ts";

/** The parts of a provider with one configuration. None of them knows another. */
export interface Parts {
  context: CloudContext;
  instances: Instances;
  zones: Zones;
  routes: Routes;
}

/** Builds the parts. They end their work when `context.closing` fires. */
export function createParts(context: CloudContext): Parts {
  return {
    context,
    instances: new AzureInstances(context),
    zones: createZones(context),
    routes: new AzureRoutes(context),
  };
}
