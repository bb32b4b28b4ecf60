import { AzureError, type ConfigProblem, messageOf } from "../errors.ts";
import { checkConfig } from "./checks.ts";
import type { Config, ConfigInput } from "./config.ts";
import { credentialKind } from "./credential_kind.ts";
import { applyDefaults } from "./defaults.ts";
import { parseDocument } from "./document.ts";
import { type Env, grantedEnv } from "./host.ts";
import { KEYS } from "./keys.ts";
import { type Findings, mergeSettings, readSettings } from "./settings.ts";

/** A configuration: JSON or YAML, as text or a file's bytes, or an object. */
export type ConfigSource = string | Uint8Array | ConfigInput;

/** Options of {@linkcode loadConfig}. */
export interface LoadConfigOptions {
  /** The `cloud-config` of the Kubernetes secret, combined as `cloudConfigType` says. Default: none. */
  secret?: ConfigSource | undefined;
  /**
   * Whether the caller brings a credential object, so that the configuration needs none.
   *
   * @default {false}
   */
  hasCredential?: boolean | undefined;
  /** Reads an environment variable. Default: the process's own, where reading it is already permitted. */
  env?: Env | undefined;
}

/** A valid configuration. */
export interface LoadedConfig {
  /** Every key under its canonical name, with defaults applied. */
  config: Config;
  /** Unknown keys, retired features and likely mistakes. */
  warnings: ConfigProblem[];
}

/**
 * Reads and checks a configuration, offline.
 *
 * @throws {AzureError} With reason `InvalidConfig` and every problem, if it is invalid.
 *
 * @example
 * ```ts
 * import { loadConfig } from "@kube-ts/azure-cloud";
 *
 * const { config, warnings } = await loadConfig("resourceGroup: My-Group\nvmTyp: vmss");
 * console.log(config.routeTableResourceGroup); // my-group
 * console.log(warnings[0]); // { key: "vmTyp", message: "is unknown, and is ignored; did you mean vmType?" }
 * ```
 */
export async function loadConfig(source: ConfigSource, options: LoadConfigOptions = {}): Promise<LoadedConfig> {
  const findings: Findings = { problems: [], warnings: [] };
  let settings = await read(source, findings);
  if (options.secret !== undefined && settings.cloudConfigType !== "file") {
    const base: ConfigInput = settings.cloudConfigType === "secret" ? { cloudConfigType: "secret" } : settings;
    const fromSecret = await read(options.secret, findings);
    settings = mergeSettings(base, fromSecret);
  }
  const config = applyDefaults(settings);
  applyEnv(config, options.env ?? grantedEnv);
  checkConfig(config, settings, options.hasCredential ?? false, findings);
  if (findings.problems.length > 0) {
    throw invalidConfig(findings.problems);
  }
  return { config, warnings: findings.warnings };
}

/** A copy that is safe to print: each secret that is set reads `<hidden>`. */
export function redactConfig(config: Config): Config {
  const copy = structuredClone(config);
  for (const [key, { kind }] of Object.entries(KEYS)) {
    if (kind === "secret" && config[key as keyof Config]) {
      Object.assign(copy, { [key]: "<hidden>" });
    }
  }
  return copy;
}

/** A problem or warning as one line. */
export function describeProblem({ key, message }: ConfigProblem): string {
  return key ? `${key} ${message}` : message;
}

function invalidConfig(problems: ConfigProblem[]): AzureError {
  const lines = problems.map((problem) => `\n  ${describeProblem(problem)}`).join("");
  return new AzureError("InvalidConfig", `Cannot load the cloud config:${lines}`, { problems });
}

async function read(source: ConfigSource, findings: Findings): Promise<ConfigInput> {
  if (typeof source !== "string" && !(source instanceof Uint8Array)) {
    return readSettings(source, findings);
  }
  const document = await parseDocument(source).catch((error) => {
    throw error instanceof SyntaxError ? invalidConfig([{ key: "", message: messageOf(error) }]) : error;
  });
  if (Object.keys(document).length === 0) {
    findings.warnings.push({ key: "", message: "the config is empty" });
  }
  return readSettings(document, findings);
}

/** The variables that Azure's workload identity webhook and today's Go provider use. */
function applyEnv(config: Config, env: Env): void {
  config.aadClientId = env("AZURE_CLIENT_ID") || config.aadClientId;
  config.aadClientSecret = env("AZURE_CLIENT_SECRET") || config.aadClientSecret;
  const tokenFile = env("AZURE_FEDERATED_TOKEN_FILE");
  if (tokenFile) {
    config.aadFederatedTokenFile = tokenFile;
    config.useFederatedWorkloadIdentityExtension = true;
  }
  if (credentialKind(config) !== "none") {
    config.tenantId ||= env("AZURE_TENANT_ID") ?? "";
  }
}
