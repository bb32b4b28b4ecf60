import { open, realpath, rename, rm, stat } from "node:fs/promises";
import { readTextFile } from "../credentials/text_file.ts";
import { decodeKubeconfig } from "./decode.ts";
import { parseYaml, setFields } from "./yaml.ts";

async function withProviderConfig(text: string, userName: string, changes: Record<string, string>): Promise<string> {
  const { users } = decodeKubeconfig(await parseYaml(text));
  const index = [...users.keys()].indexOf(userName);
  if (index < 0) {
    throw new Error("the user is no longer in the kubeconfig");
  }
  return await setFields(text, ["users", index, "user", "auth-provider", "config"], changes);
}

/**
 * Changes the config of a user's auth provider in a kubeconfig file. The new text is written to `FILE.lock`, the lock
 * that kubectl takes, and then renamed. So two writers cannot mix, and a crash cannot leave half a file.
 */
export async function saveProviderConfig(
  file: string,
  userName: string,
  changes: Record<string, string>,
): Promise<void> {
  const path = await realpath(file);
  const lockPath = `${path}.lock`;
  const { mode } = await stat(path);
  const lock = await open(lockPath, "wx", mode);
  try {
    const text = await readTextFile(path, "kubeconfig");
    await lock.writeFile(await withProviderConfig(text, userName, changes));
    await lock.close();
    await rename(lockPath, path);
  } catch (error) {
    await lock.close();
    await rm(lockPath, { force: true });
    throw error;
  }
}
