import { assert, assertEquals } from "#assert";
import { type Config, loadConfig } from "@kube-ts/azure-cloud";
import { sharedFiles } from "./recordings.ts";

for (const [name, bytes] of sharedFiles("configs")) {
  Deno.test(`config ${name}: loads, and each key either takes effect or is warned of`, async () => {
    const { config, warnings } = await loadConfig(bytes, { env: () => undefined });
    const defaults = (await loadConfig({ cloudProviderBackoff: true }, { env: () => undefined })).config;
    for (const [written, value] of Object.entries(JSON.parse(new TextDecoder().decode(bytes)))) {
      const key = Object.keys(config).find((key) => key.toLowerCase() === written.toLowerCase()) as keyof Config;
      const same = (expected: unknown) =>
        assertEquals(JSON.stringify(config[key]).toLowerCase(), JSON.stringify(expected).toLowerCase(), written);
      if (!key) {
        assert(warnings.some((one) => one.key === written && one.message.includes("not implemented")), written);
      } else if (value || value === false) {
        same(value);
      } else {
        same(key.endsWith("ResourceGroup") ? config.resourceGroup : defaults[key]);
      }
    }
  });
}
