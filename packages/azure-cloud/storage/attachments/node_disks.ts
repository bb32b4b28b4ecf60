import type { DataDisk } from "../../arm/compute_resources.ts";
import { isLostRace } from "../../arm/failure.ts";
import { parseResourceId, TYPES } from "../../arm/resource_id.ts";
import { KeyedLock } from "../../async/keyed_lock.ts";
import type { CloudContext } from "../../context/context.ts";
import { isNotFound } from "../../errors.ts";
import type { Machine } from "../../machines/machines.ts";

const RACE_RETRIES = 10;
const FIRST_WAIT_MS = 500;
const LONGEST_WAIT_MS = 15_000;

/** What to do to a machine: the whole list to write, if any, and the answer to give once it is written. */
export interface Edit<T> {
  dataDisks?: readonly DataDisk[] | undefined;
  result: T;
}

/** Changes the data disks of nodes: a lock per node covers the read, the choice and the write. */
export class NodeDisks {
  readonly #context: Pick<CloudContext, "clients" | "machines" | "clock" | "random" | "logger">;
  readonly #lock = new KeyedLock();

  constructor(context: Pick<CloudContext, "clients" | "machines" | "clock" | "random" | "logger">) {
    this.#context = context;
  }

  /** Applies `plan` to the machine as it is now. Other processes are kept out by its ETag: a lost race plans again. */
  edit<T>(nodeName: string, plan: (machine: Machine) => Edit<T> | Promise<Edit<T>>, signal: AbortSignal): Promise<T> {
    const { machines, clock, random } = this.#context;
    return this.#lock.run(nodeName, async () => {
      let races = 0;
      let prune = false;
      while (true) {
        const machine = await machines.require(nodeName, { read: "force-refresh", signal });
        const { dataDisks, result } = await plan(machine);
        if (!dataDisks) return result;
        try {
          const entries = prune ? await this.#existing(dataDisks, signal) : dataDisks;
          await this.#write(machine, entries, signal);
          return result;
        } catch (error) {
          // One entry for a disk that was deleted makes Azure refuse every change to the list.
          if (isNotFound(error) && !prune) {
            prune = true;
            continue;
          }
          if (!isLostRace(error) || races === RACE_RETRIES) throw error;
          const waitMs = Math.min(FIRST_WAIT_MS * 2 ** races, LONGEST_WAIT_MS);
          await clock.sleep(waitMs * (0.5 + random()), signal);
          races++;
        }
      }
    }, signal);
  }

  async #write(machine: Machine, dataDisks: readonly DataDisk[], signal: AbortSignal): Promise<void> {
    const { virtualMachines, scaleSetVms } = this.#context.clients;
    const body = { properties: { storageProfile: { dataDisks: [...dataDisks] } } };
    const options = { ifMatch: machine.resource.etag, signal };
    if (machine.kind === "vm") await virtualMachines.patch(machine.ref, body, options);
    else await scaleSetVms.put(machine.ref, body, options);
  }

  /** The entries without those whose managed disk is definitely gone. */
  async #existing(entries: readonly DataDisk[], signal: AbortSignal): Promise<DataDisk[]> {
    const { clients, logger } = this.#context;
    const kept: DataDisk[] = [];
    for (const entry of entries) {
      const id = entry.managedDisk?.id ?? "";
      const ref = parseResourceId(id, TYPES.disk);
      if (!ref || await clients.disks.get(ref, { signal })) kept.push(entry);
      else logger.warn("Dropping a data disk that no longer exists", { disk: id, lun: entry.lun });
    }
    return kept;
  }
}
