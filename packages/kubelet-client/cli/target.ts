import type { Node, NodeAddressType } from "../api/objects.ts";
import type { Kubelet } from "../calls/kubelet.ts";
import { KubeletClient, type KubeletClientOptions } from "../client.ts";
import { KubeletError } from "../errors.ts";
import type { FleetResult } from "../nodes/fleet.ts";
import { nameOf } from "../nodes/node_getter.ts";
import { durationMs, type Flags, forbid, integer, UsageError } from "./arguments.ts";
import { byName } from "./format.ts";
import type { Terminal } from "./terminal.ts";

/** Fewer nodes than this are done too soon for progress to be worth showing. */
const MANY_NODES = 10;
const CREDENTIAL_FLAGS = ["ca", "server-name", "insecure-skip-tls-verify", "cert", "key", "token-file"] as const;
const DIRECT_FLAGS = ["verify-node-name", "address-types", "failover"] as const;

function checkTarget(flags: Flags): void {
  if ([flags.url, flags.node, flags["all-nodes"]].filter((given) => given !== undefined).length !== 1) {
    throw new UsageError("give one target: --node NAME, --all-nodes or --url URL");
  }
  if (!flags["all-nodes"]) forbid(flags, ["selector"], "needs --all-nodes");
  if (flags.url !== undefined) forbid(flags, ["kubeconfig", "context", ...DIRECT_FLAGS], "does not apply to --url");
  else if (!flags.direct) forbid(flags, [...CREDENTIAL_FLAGS, ...DIRECT_FLAGS], "needs --direct");
  if (flags["insecure-skip-tls-verify"]) forbid(flags, ["ca"], "contradicts --insecure-skip-tls-verify");
  if (flags["verify-node-name"]) forbid(flags, ["server-name"], "contradicts --verify-node-name");
  if (flags.cert === undefined) forbid(flags, ["key"], "needs --cert");
}

function clientOptions(flags: Flags): KubeletClientOptions {
  return {
    tls: {
      caFile: flags.ca,
      certFile: flags.cert,
      keyFile: flags.key,
      serverName: flags["server-name"],
      insecureSkipVerify: flags["insecure-skip-tls-verify"],
    },
    tokenFile: flags["token-file"],
    allowTokenOverHttp: flags["allow-token-over-http"],
    timeoutMs: durationMs("--timeout", flags.timeout),
    via: flags.direct ? "direct" : undefined,
    verifyNodeName: flags["verify-node-name"],
    preferredAddressTypes: flags["address-types"]?.split(",") as NodeAddressType[] | undefined,
    failover: flags.failover,
  };
}

/** The kubelets that the flags choose. */
export class Target {
  readonly #flags: Flags;
  readonly #terminal: Terminal;
  readonly #concurrency: number | undefined;
  #client: KubeletClient | undefined;
  /** The Nodes of the last listing. */
  nodes = new Map<string, Node>();

  constructor(flags: Flags, terminal: Terminal) {
    checkTarget(flags);
    this.#flags = flags;
    this.#terminal = terminal;
    this.#concurrency = integer("--concurrency", flags.concurrency, 1);
  }

  /** The node's name or URL, if the flags give exactly one. */
  get onlyNode(): string | undefined {
    const { url, node } = this.#flags;
    return url ?? (node?.length === 1 ? node[0] : undefined);
  }

  /** The kubelet of one of the target's nodes. */
  async kubelet(node: string): Promise<Kubelet> {
    const { url } = this.#flags, client = await this.#connect();
    return url === undefined ? client.node(this.nodes.get(node) ?? node) : client.at(url);
  }

  /** Calls every kubelet, and gives the outcomes in the order of their names. */
  async each<T>(call: (kubelet: Kubelet) => Promise<T>): Promise<FleetResult<T>[]> {
    const { url } = this.#flags, { stderr, signal } = this.#terminal, client = await this.#connect();
    const byAddress = url === undefined ? undefined : client.at(url);
    const nodes = byAddress ? [byAddress.node] : await this.#list(client);
    const results: FleetResult<T>[] = [];
    const showProgress = stderr.isTerminal && nodes.length >= MANY_NODES;
    let shownAt = 0, failed = 0;
    const options = { concurrency: this.#concurrency, signal };
    for await (const result of client.fleet(nodes, (kubelet) => call(byAddress ?? kubelet), options)) {
      results.push(result);
      if (!result.ok) failed++;
      if (!showProgress || (Date.now() - shownAt < 100 && nodes.length - results.length > MANY_NODES)) continue;
      shownAt = Date.now();
      await stderr.write(`\r${results.length}/${nodes.length} nodes${failed ? `, ${failed} failed` : ""}\x1b[K`);
    }
    if (showProgress) await stderr.write("\r\x1b[K");
    return results.sort((a, b) => byName(a.node, b.node));
  }

  async close(): Promise<void> {
    await this.#client?.close();
  }

  async #list(client: KubeletClient): Promise<(string | Node)[]> {
    if (this.#flags.node) return [...new Set(this.#flags.node)];
    const nodes = await client.listNodes({ labelSelector: this.#flags.selector, signal: this.#terminal.signal });
    if (nodes.length === 0) throw new KubeletError("NotFound", "Cannot find any node to call");
    this.nodes = new Map(nodes.map((node) => [nameOf(node), node]));
    return nodes;
  }

  async #connect(): Promise<KubeletClient> {
    if (this.#client) return this.#client;
    const { url, kubeconfig, context } = this.#flags, options = clientOptions(this.#flags);
    if (url !== undefined) return this.#client = new KubeletClient(options);
    const { fromKubeConfig } = await import("../kubernetes.ts");
    return this.#client = await fromKubeConfig({ ...options, kubeconfig, context });
  }
}
