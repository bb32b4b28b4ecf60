import { parseArgs } from "node:util";
import { describeProblem, loadConfig, redactConfig } from "../config/load.ts";
import { printable } from "../logging/printable.ts";
import { readConfigFile, stderrLogger, UsageError } from "./usage.ts";

const HELP = `Usage: azure config FILE [-o yaml|json] [--secret FILE]

Checks a cloud config (JSON or YAML; - is standard input) without calling Azure, and prints the
effective configuration with secrets hidden. Warnings go to standard error. Exits with 1 if it is invalid.

  -o, --output FORMAT   yaml (default) or json
      --secret FILE     The cloud-config of the Kubernetes secret, to combine as cloudConfigType says`;

/** The `config` command. */
export async function run(args: string[]): Promise<number> {
  const { values, positionals } = parseArgs({
    args,
    allowPositionals: true,
    options: {
      output: { type: "string", short: "o", default: "yaml" },
      secret: { type: "string" },
      help: { type: "boolean", short: "h" },
    },
  });
  if (values.help) {
    console.log(HELP);
    return 0;
  }
  const [file, ...surplus] = positionals;
  if (file === undefined || surplus.length > 0) throw new UsageError("Expected exactly one config file");
  if (values.output !== "yaml" && values.output !== "json") {
    throw new UsageError(`Cannot print as ${JSON.stringify(values.output)}: expected yaml or json`);
  }
  const secret = values.secret === undefined ? undefined : await readConfigFile(values.secret);
  const { config, warnings } = await loadConfig(await readConfigFile(file), { secret });
  for (const warning of warnings) stderrLogger.warn(describeProblem(warning));
  const shown = redactConfig(config);
  const text = values.output === "json"
    ? JSON.stringify(shown, null, 2)
    : (await import("../config/yaml.ts")).formatYaml(shown);
  console.log(printable(text.trimEnd()));
  return 0;
}
