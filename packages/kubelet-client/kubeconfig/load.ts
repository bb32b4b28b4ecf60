/**
 * Finds and merges kubeconfig files as kubectl does. The loader of `@kubernetes/client-node` would ignore `tokenFile`,
 * fail on a name that two files share, and quote the file, secrets and all, in a syntax error.
 */
import { existsSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import process from "node:process";
import { KubeConfig } from "@kubernetes/client-node";
import { isObject } from "../api/json.ts";
import { readTextFile } from "../credentials/text_file.ts";
import { KubeletError, messageOf } from "../errors.ts";
import { parseYaml } from "./yaml.ts";

type Fields = Record<string, unknown>;
const SECTIONS = { clusters: "cluster", users: "user", contexts: "context" } as const;
const PATH_FIELDS = ["certificate-authority", "client-certificate", "client-key", "tokenFile"];

/** Anchors an entry's paths to its file, and respells what client-node does not read. */
function adapt(fields: Fields, file: string): void {
  for (const name of PATH_FIELDS) {
    if (typeof fields[name] === "string" && fields[name]) fields[name] = resolve(dirname(file), fields[name]);
  }
  const { exec, tokenFile } = fields;
  if (isObject(exec) && typeof exec.command === "string" && /[/\\]/.test(exec.command)) {
    exec.command = resolve(dirname(file), exec.command);
  }
  if (tokenFile) fields["auth-provider"] = { name: "tokenFile", config: { tokenFile } };
}

async function readConfig(file: string): Promise<Fields> {
  const text = await readTextFile(file, "kubeconfig");
  try {
    const config = await parseYaml(text) ?? {};
    if (!isObject(config)) throw new Error("it is not a mapping");
    for (const [section, key] of Object.entries(SECTIONS)) {
      const entries = config[section] ??= [];
      if (!Array.isArray(entries) || !entries.every(isObject)) throw new Error(`${section} is not a list of mappings`);
      for (const entry of entries) if (isObject(entry[key])) adapt(entry[key], file);
    }
    return config;
  } catch (error) {
    throw new KubeletError("BadCredentials", `Cannot use the kubeconfig ${JSON.stringify(file)}: ${messageOf(error)}`);
  }
}

function defaultFiles(): string[] {
  const { KUBECONFIG, HOME, USERPROFILE } = process.env;
  const files = KUBECONFIG ? KUBECONFIG.split(delimiter) : [join(HOME ?? USERPROFILE ?? "/", ".kube", "config")];
  return files.filter((file) => file && existsSync(file));
}

export function loadInCluster(): KubeConfig {
  if (!process.env.KUBERNETES_SERVICE_HOST || !process.env.KUBERNETES_SERVICE_PORT) {
    const detail = "Cannot use in-cluster credentials: KUBERNETES_SERVICE_HOST and KUBERNETES_SERVICE_PORT are not set";
    throw new KubeletError("BadCredentials", detail);
  }
  const config = new KubeConfig();
  config.loadFromCluster();
  return config;
}

export async function loadKubeConfig(file: string | undefined, context: string | undefined): Promise<KubeConfig> {
  const files = file === undefined ? defaultFiles() : [file];
  if (files.length === 0) {
    const { KUBECONFIG, KUBERNETES_SERVICE_HOST } = process.env;
    if (KUBERNETES_SERVICE_HOST && !KUBECONFIG && context === undefined) return loadInCluster();
    const tried = KUBECONFIG ? `$KUBECONFIG (${KUBECONFIG})` : "~/.kube/config, and $KUBECONFIG is not set";
    throw new KubeletError("BadCredentials", `Cannot find a kubeconfig: there is no file at ${tried}`);
  }
  const configs = await Promise.all(files.map(readConfig));
  // client-node takes the first entry of a name, and so the first file wins.
  const merged = Object.keys(SECTIONS).map((section) => [section, configs.flatMap((config) => config[section])]);
  const current = context ?? configs.map((config) => config["current-context"]).find(Boolean);
  const config = new KubeConfig();
  config.loadFromString(JSON.stringify({ ...Object.fromEntries(merged), "current-context": current }), {
    onInvalidEntry: "filter",
  });
  return config;
}
