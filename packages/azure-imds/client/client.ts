import {
  type AccessToken,
  type GetTokenOptions,
  type IdentityOptions,
  identityQuery,
  type TokenCredential,
} from "../identity/credential.ts";
import { TokenSource } from "../identity/tokens.ts";
import type { ComputeMetadata } from "../instance/compute.ts";
import type { LoadBalancerMetadata } from "../instance/load_balancer.ts";
import type { NetworkMetadata } from "../instance/network.ts";
import { type InstanceMetadata, InstanceReader, type ReadOptions } from "../instance/reader.ts";
import { Transport } from "../transport/transport.ts";
import { type ImdsClientOptions, resolveOptions } from "./options.ts";

/**
 * A client for Azure's Instance Metadata Service. Share one in a process: the caches and rate limits are its own.
 * It needs only `--allow-net` for its endpoint, and holds no socket or timer between calls.
 *
 * @example
 * ```ts
 * import { ImdsClient } from "@kube-ts/azure-imds";
 * import { ImdsSimulator } from "@kube-ts/azure-imds/testing";
 *
 * const imds = new ImdsClient({ fetch: new ImdsSimulator().fetch }); // on a VM: new ImdsClient()
 * const { compute, primaryInterface } = await imds.getInstance();
 * console.log(compute.name, primaryInterface?.ipv4.ipAddress[0]?.privateIpAddress);
 * ```
 */
export class ImdsClient implements TokenCredential {
  readonly #transport: Transport;
  readonly #reader: InstanceReader;
  readonly #tokens: TokenSource;

  /** Checks the options; sends nothing. */
  constructor(options: ImdsClientOptions = {}) {
    const settings = resolveOptions(options);
    this.#transport = new Transport(settings);
    this.#reader = new InstanceReader(this.#transport, settings);
    this.#tokens = new TokenSource(this.#transport);
  }

  /**
   * The VM and its network, with missing public addresses filled in from the load balancer. Fails as `Incomplete` if
   * the service leaves out either half: `getCompute` and `getNetwork` need only their own.
   */
  getInstance(options: ReadOptions = {}): Promise<InstanceMetadata> {
    return this.#reader.instance(options);
  }

  /** The VM alone, from the same cached document. It never waits for the load balancer endpoint. */
  getCompute(options: ReadOptions = {}): Promise<ComputeMetadata> {
    return this.#reader.compute(options);
  }

  /** The network alone, with missing public addresses filled in from the load balancer. */
  getNetwork(options: ReadOptions = {}): Promise<NetworkMetadata> {
    return this.#reader.network(options);
  }

  /** What standard-SKU load balancers and public IPs map to this VM, or `undefined` if it has none. */
  getLoadBalancer(options: ReadOptions = {}): Promise<LoadBalancerMetadata | undefined> {
    return this.#reader.loadBalancer(options);
  }

  /** Forgets the cached instance and load balancer metadata. */
  invalidate(): void {
    this.#reader.invalidate();
  }

  /** A token for the VM's default managed identity, cached until five minutes before it expires. */
  getToken(scopes: string | readonly string[], options: GetTokenOptions = {}): Promise<AccessToken> {
    return this.#tokens.get({}, scopes, options);
  }

  /** A credential for one of the VM's user-assigned identities. It shares this client's cache and rate limit. */
  credential(identity: IdentityOptions = {}): TokenCredential {
    const query = identityQuery(identity);
    return { getToken: (scopes, options = {}) => this.#tokens.get(query, scopes, options) };
  }
}
