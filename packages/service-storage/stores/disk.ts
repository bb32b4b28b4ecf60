/** Whether a full disk has room again. */
import { rm, writeFile } from "node:fs/promises";

const PROBE_BYTES = 2 ** 20;

/** Writes a file beside `path` and removes it. Unlike the disk's free space, that also tells of a user's quota. */
export async function hasRoomBeside(path: string): Promise<boolean> {
  const probe = `${path}-probe`;
  try {
    await writeFile(probe, new Uint8Array(PROBE_BYTES));
    return true;
  } catch {
    return false;
  } finally {
    await rm(probe, { force: true }).catch(() => {});
  }
}
