import type { Node, NodeAddressType } from "../api/objects.ts";
import { wholeNumber } from "../api/paths.ts";
import { fixedRoute, type Route } from "../calls/caller.ts";
import { hasReason, KubeletError, messageOf } from "../errors.ts";
import { chooseDialer } from "../transport/connector.ts";
import { abortable, type CallOptions } from "../transport/deadline.ts";
import { httpUrl, joinHostPort } from "../transport/request.ts";
import { HttpTransport } from "../transport/transport.ts";
import type { Transport, TransportOptions } from "../transport/types.ts";
import { ADDRESS_TYPES, checkAddressTypes, isHost, preferredHosts, reportedPort } from "./addresses.ts";
import { nameOf, type NodeGetter } from "./node_getter.ts";

/** How kubelets are dialled directly. */
export interface DirectOptions extends TransportOptions {
  /**
   * The port of a node that reports none.
   *
   * @default {10250}
   */
  port?: number | undefined;
  /**
   * The kubelets' unauthenticated HTTP port, for calls made with `readOnly`.
   *
   * @default {10255}
   */
  readOnlyPort?: number | undefined;
  /**
   * Whether kubelets speak HTTPS.
   *
   * @default {true}
   */
  https?: boolean | undefined;
  /** The addresses to use, best first. Default: `InternalIP`, `Hostname`, `InternalDNS`, `ExternalIP`, `ExternalDNS`. */
  preferredAddressTypes?: readonly NodeAddressType[] | undefined;
  /**
   * When no verified connection can be made to an address, try the next.
   *
   * @default {false}
   */
  failover?: boolean | undefined;
  /**
   * Verify each certificate against its node's name, not the address dialled, as stock kubelets need.
   *
   * @default {false}
   */
  verifyNodeName?: boolean | undefined;
  /**
   * How long a node's addresses are remembered. A failure to connect forgets them.
   *
   * @default {10000}
   */
  nodeCacheMs?: number | undefined;
}

/** What it takes to reach one node's kubelet. */
export interface ConnectionInfo {
  /** Whether it speaks TLS. */
  scheme: "https" | "http";
  /** Its best address, without brackets. */
  hostname: string;
  /** The port that it has reported, or else the default. */
  port: number;
  /** The three above as a URL, with no trailing slash. */
  url: string;
  /** Sends the client's credentials, under its TLS policy. */
  transport: Transport;
  /** Sends the client's credentials, and accepts any certificate. */
  insecureSkipTlsVerifyTransport: Transport;
}

/** Finds kubelets. {@linkcode KubeletClient} is one, and so is `FakeKubeletClient`. */
export interface ConnectionInfoGetter {
  /** How to reach the kubelet of a node. */
  connectionInfo(node: string, options?: CallOptions): Promise<ConnectionInfo>;
}

interface Location {
  /** Best first; after a failover, the one that worked first. */
  hosts: string[];
  port: number;
  foundAt: number;
}

/** Finds kubelets' addresses, and owns the transports that dial them. */
export class DirectDialing {
  readonly #options: DirectOptions;
  readonly #nodes: NodeGetter | undefined;
  readonly #types: readonly NodeAddressType[];
  readonly #scheme: "https" | "http";
  readonly #transports: Record<"verifying" | "insecure" | "anonymous", HttpTransport>;
  /** Oldest first. */
  readonly #locations = new Map<string, Location>();

  constructor(given: DirectOptions, nodes: NodeGetter | undefined) {
    const options = { ...given, dial: chooseDialer(given), egressLookup: undefined };
    this.#options = options;
    wholeNumber("port", options.port, 1, 65535);
    wholeNumber("readOnlyPort", options.readOnlyPort, 1, 65535);
    wholeNumber("nodeCacheMs", options.nodeCacheMs, 0);
    if (options.verifyNodeName && options.tls?.serverName !== undefined) {
      throw new TypeError("Cannot use both verifyNodeName and tls.serverName: give one of them");
    }
    this.#nodes = nodes;
    this.#types = checkAddressTypes(options.preferredAddressTypes ?? ADDRESS_TYPES);
    this.#scheme = options.https === false ? "http" : "https";
    const unverified = { ...options.tls, caData: undefined, caFile: undefined, insecureSkipVerify: true };
    this.#transports = {
      verifying: new HttpTransport(options),
      insecure: new HttpTransport({ ...options, tls: unverified }),
      anonymous: new HttpTransport({ ...options, token: undefined, tokenFile: undefined, credentials: undefined }),
    };
  }

  async connectionInfo(node: string | Node, signal: AbortSignal): Promise<ConnectionInfo> {
    const { hosts: [hostname = ""], port } = await this.#locate(node, signal);
    return {
      scheme: this.#scheme,
      hostname,
      port,
      url: `${this.#scheme}://${joinHostPort(hostname, port)}`,
      transport: this.#transportFor("verifying", nameOf(node)),
      insecureSkipTlsVerifyTransport: this.#transportFor("insecure", nameOf(node)),
    };
  }

  routeTo(node: string | Node, readOnly: boolean): Route {
    const name = nameOf(node);
    const transport = this.#transportFor(readOnly ? "anonymous" : "verifying", name);
    // A Node object is not cached by name, so its route remembers which address worked.
    let own: Location | undefined;
    const locate = async (signal: AbortSignal) => {
      if (typeof node === "string") {
        return await this.#locate(node, signal);
      }
      own ??= this.#locationOf(node);
      return own;
    };
    return {
      node: name,
      prefix: "",
      send: async (signal, attempt) => {
        const location = await locate(signal);
        const failures: KubeletError[] = [];
        for (const host of location.hosts.slice(0, this.#options.failover ? undefined : 1)) {
          try {
            const result = await attempt({ base: this.#base(host, location.port, readOnly), transport });
            if (failures.length > 0) {
              location.hosts = [host, ...location.hosts.filter((other) => other !== host)];
            }
            return result;
          } catch (error) {
            if (!hasReason(error, "Unreachable", "TlsFailed")) {
              throw error;
            }
            failures.push(error);
          }
        }
        this.#locations.delete(name);
        if (failures.length === 1) {
          throw failures[0];
        }
        const reason = failures.some((failure) => failure.reason === "TlsFailed") ? "TlsFailed" : "Unreachable";
        const detail = failures.map((failure) => failure.detail).join("; then ");
        throw new KubeletError(reason, detail, { cause: new AggregateError(failures) });
      },
    };
  }

  /** The route to a URL, or to a bare host on the default port. */
  routeAt(address: string | URL, readOnly: boolean): Route {
    const bare = typeof address === "string" && isHost(address);
    const url = httpUrl(bare ? this.#base(address, this.#defaultPort, readOnly) : address, "the kubelet's address");
    const transport = this.#transports[readOnly ? "anonymous" : "verifying"];
    return fixedRoute(url.host, { base: url.origin + url.pathname.replace(/\/+$/, ""), transport });
  }

  async close(): Promise<void> {
    await Promise.all(Object.values(this.#transports).map((transport) => transport.close()));
  }

  get #defaultPort(): number {
    return this.#options.port ?? 10250;
  }

  #base(host: string, port: number, readOnly: boolean): string {
    if (readOnly) {
      return `http://${joinHostPort(host, this.#options.readOnlyPort ?? 10255)}`;
    }
    return `${this.#scheme}://${joinHostPort(host, port)}`;
  }

  /** A view of a shared transport that verifies the node's name if asked to, and cannot close it. */
  #transportFor(kind: "verifying" | "insecure" | "anonymous", node: string): Transport {
    const transport = this.#transports[kind];
    const name = this.#options.verifyNodeName ? node : undefined;
    return {
      fetch: (input, options) => transport.fetch(input, { ...options, serverName: options?.serverName ?? name }),
      webSocket: (url, options) => transport.webSocket(url, { ...options, serverName: options?.serverName ?? name }),
    };
  }

  #locationOf(node: Node): Location {
    return {
      hosts: preferredHosts(node, this.#types),
      port: reportedPort(node) ?? this.#defaultPort,
      foundAt: Date.now(),
    };
  }

  async #locate(node: string | Node, signal: AbortSignal): Promise<Location> {
    if (typeof node !== "string") {
      return this.#locationOf(node);
    }
    const oldest = Date.now() - (this.#options.nodeCacheMs ?? 10_000);
    for (const [name, { foundAt }] of this.#locations) {
      if (foundAt > oldest) {
        break;
      }
      this.#locations.delete(name);
    }
    const known = this.#locations.get(node);
    if (known) {
      return known;
    }
    const location = this.#locationOf(await this.#lookUp(node, signal));
    this.#locations.delete(node);
    this.#locations.set(node, location);
    return location;
  }

  async #lookUp(name: string, signal: AbortSignal): Promise<Node> {
    if (!this.#nodes) {
      throw new TypeError(`Cannot find the node ${JSON.stringify(name)}: give nodes or apiServer`);
    }
    let node: Node | undefined;
    try {
      node = await abortable(this.#nodes.get(name, { signal }), signal);
    } catch (cause) {
      if (signal.aborted) {
        throw signal.reason;
      }
      // A getter on `@kubernetes/client-node` throws an error with this code for a node that does not exist.
      if ((cause as { code?: unknown })?.code !== 404 && !hasReason(cause, "NotFound")) {
        const denied = hasReason(cause, "Unauthorized", "Forbidden", "BadCredentials") ? cause : undefined;
        const detail = `cannot look the node up: ${denied?.detail ?? messageOf(cause)}`;
        throw new KubeletError(denied?.reason ?? "NoAddress", detail, { status: denied?.status, cause });
      }
    }
    if (!node) {
      throw new KubeletError("NotFound", "there is no such node");
    }
    return node;
  }
}
