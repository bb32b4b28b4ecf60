import { lastSegment, sameName } from "../../arm/resource_id.ts";
import { withDeadline } from "../../async/deadline.ts";
import { KeyedLock } from "../../async/keyed_lock.ts";
import type { CloudContext } from "../../context/context.ts";
import { AzureError } from "../../errors.ts";
import { hasFailed, untilProvisioned } from "../provisioning.ts";
import { wholeGiB } from "../size.ts";
import { diskBody, MAX_DISK_GIB, mismatch } from "./disk_body.ts";
import { parseDiskId } from "./disk_id.ts";
import type { ManagedDisks } from "./types.ts";

/** `isMoving` tells whether this process is attaching or detaching a disk. */
export function managedDisks(
  { config, clients: { disks }, clock, closing }: Pick<CloudContext, "config" | "clients" | "clock" | "closing">,
  isMoving: (diskId: string) => boolean,
): ManagedDisks {
  const lock = new KeyedLock();
  return {
    async create(spec, options = {}) {
      const ref = { resourceGroup: spec.resourceGroup || config.resourceGroup, name: spec.name };
      const body = diskBody(spec, { ...ref, subscriptionId: disks.subscriptionId, location: config.location });
      const action = `create disk "${spec.name}"`;
      return await withDeadline(action, options, (signal) =>
        lock.run(disks.id(ref), async () => {
          const read = () => disks.get(ref, { signal });
          // A PUT on a disk that exists would change it, and it may be somebody else's.
          const existing = await read();
          const problem = existing && mismatch(existing, body);
          if (problem) throw new AzureError("Conflict", `Cannot ${action}: it exists, and ${problem}`);
          const disk = existing && !hasFailed(existing) ? existing : await disks.put(ref, body, { signal });
          const provisioned = await untilProvisioned(action, disk, read, clock, signal);
          return provisioned.id ?? disks.id(ref);
        }, signal), closing);
    },

    async resize(diskId, size, options = {}) {
      const action = `resize disk ${JSON.stringify(diskId)}`;
      const ref = parseDiskId(action, diskId);
      const diskSizeGB = wholeGiB(action, size, MAX_DISK_GIB);
      return await withDeadline(action, options, (signal) =>
        lock.run(diskId, async () => {
          const disk = await disks.get(ref, { signal });
          if (!disk) throw new AzureError("NotFound", `Cannot ${action}: it does not exist`);
          const { diskSizeGB: current = 0, diskState } = disk.properties ?? {};
          if (current >= diskSizeGB) return current;
          if (!sameName(diskState, "Unattached")) {
            throw new AzureError("InUse", `Cannot ${action}: its state is ${diskState}, expected Unattached`);
          }
          await disks.patch(ref, { properties: { diskSizeGB } }, { signal });
          return diskSizeGB;
        }, signal), closing);
    },

    async delete(diskId, options = {}) {
      const action = `delete disk ${JSON.stringify(diskId)}`;
      const ref = parseDiskId(action, diskId);
      await withDeadline(action, options, (signal) =>
        lock.run(diskId, async () => {
          const disk = await disks.get(ref, { signal });
          if (!disk) return;
          if (isMoving(diskId)) {
            throw new AzureError("InUse", `Cannot ${action}: it is being attached or detached`, { retriable: true });
          }
          const owner = disk.managedBy || disk.managedByExtended?.[0];
          if (owner) throw new AzureError("InUse", `Cannot ${action}: it is attached to ${lastSegment(owner)}`);
          await disks.delete(ref, { signal });
        }, signal), closing);
    },
  };
}
