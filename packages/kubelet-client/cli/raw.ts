import { UsageError } from "./arguments.ts";
import { type Command, print } from "./command.ts";

export const command: Command = {
  flags: [],
  maxOperands: 1,
  formats: ["table"],
  async run({ operands: [path], target, stdout, signal }) {
    if (path === undefined) {
      throw new UsageError("give a path, as in: raw /debug/pprof/heap --node node1");
    }
    const kubelet = await target.onlyKubelet();
    const client = await target.client();
    await print(await client.raw(kubelet, path, { signal }), stdout);
    return 0;
  },
};
