import { type CallOptions, withDeadline } from "../async/deadline.ts";
import type { CloudContext } from "../context/context.ts";
import { resourceIdOf } from "../machines/machine.ts";
import { LocalMachine } from "./local_machine.ts";
import { found, initialized } from "./machine_facts.ts";
import { type Zone, zoneOf } from "./zone.ts";

/** Where nodes run. */
export interface Zones {
  /** The zone of the machine this runs on: from the metadata service if `useInstanceMetadata` is set, else from ARM. */
  local(options?: CallOptions): Promise<Zone>;
  /** The zone of the named node, from ARM. */
  byNodeName(name: string, options?: CallOptions): Promise<Zone>;
  /** The zone of the node with that provider ID, from ARM. */
  byProviderId(providerId: string, options?: CallOptions): Promise<Zone>;
}

/** Makes the provider's {@linkcode Zones}. */
export function createZones(
  context: Pick<CloudContext, "config" | "imds" | "hostname" | "machines" | "nodes" | "closing">,
): Zones {
  const { config, machines, nodes, closing } = context;
  const nowhere = (): Zone => ({ failureDomain: "", region: "" });
  const ask = (whose: string, options: CallOptions = {}, task: (signal: AbortSignal) => Promise<Zone>) =>
    withDeadline(`find the zone of ${whose}`, options, task, closing);
  const byName = async (name: string, signal: AbortSignal) =>
    nodes.isUnmanaged(name) ? nowhere() : zoneOf(await machines.require(name, { signal }));
  const local = async (signal: AbortSignal) => {
    if (config.useInstanceMetadata) return await new LocalMachine(context).zone(signal);
    return await byName(await context.hostname(), signal);
  };
  return {
    local: (options) => ask("this machine", options, local),
    byNodeName: (name, options) => ask(JSON.stringify(name), options, (signal) => byName(name, signal)),
    byProviderId: (providerId, options) =>
      ask(JSON.stringify(providerId), options, async (signal) => {
        const id = resourceIdOf(initialized(providerId));
        return id ? zoneOf(found(await machines.byId(id, { signal }), providerId)) : nowhere();
      }),
  };
}
