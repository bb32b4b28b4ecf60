import { V4, V5 } from "../streams/channels.ts";
import { type KubeletSimulator, nodeObject, trustedRoutes } from "./kubelet.ts";
import { failure } from "./pages.ts";
import { podsPage } from "./pods.ts";
import { listen, type ListenOptions, type SimulatorServer, type Upgrade, withoutUpgrade } from "./server.ts";

/** Options of {@linkcode ApiServerSimulator}. */
export interface ApiServerSimulatorOptions {
  /** The kubelets behind it. They need not be listening. Default: none. */
  kubelets?: readonly KubeletSimulator[] | undefined;
  /** The names of more nodes, whose kubelets do not answer. Default: none. */
  unreachableNodes?: readonly string[] | undefined;
  /** The bearer token to require. Default: none is needed. */
  token?: string | undefined;
}

/** The kubelet's spelling of a pod subresource's query. */
function kubeletQuery(query: URLSearchParams): URLSearchParams {
  const translated = new URLSearchParams(query.getAll("command").map((word) => ["command", word]));
  for (const [from, to] of Object.entries({ stdin: "input", stdout: "output", stderr: "error", tty: "tty" })) {
    if (query.get(from) === "true") {
      translated.set(to, "1");
    }
  }
  if (query.has("ports")) {
    translated.set("port", query.get("ports")!);
  }
  return translated;
}

/**
 * As much of an API server as a {@linkcode KubeletClient} uses: Nodes (without selectors), the node proxy, and Pods
 * with their `log`, `exec`, `attach` and `portforward` subresources. Change its fields at any time.
 */
export class ApiServerSimulator {
  /** The kubelets behind it. */
  kubelets: KubeletSimulator[];
  /** The names of the nodes whose kubelets do not answer. */
  unreachableNodes: string[];
  /** The bearer token that it requires, if any. */
  token: string | undefined;
  /** Answers a request without a socket. WebSockets need {@linkcode ApiServerSimulator.listen}. */
  readonly handler = (request: Request): Promise<Response> => withoutUpgrade(this.#respond(request));

  /** Makes an API server that is not yet listening. */
  constructor(options: ApiServerSimulatorOptions = {}) {
    this.kubelets = [...options.kubelets ?? []];
    this.unreachableNodes = [...options.unreachableNodes ?? []];
    this.token = options.token;
  }

  /** Serves it on loopback. */
  listen(options: ListenOptions = {}): Promise<SimulatorServer> {
    return listen((request) => this.#respond(request), options);
  }

  async #respond({ url, method, headers }: Request): Promise<Response | Upgrade> {
    if (this.token !== undefined && headers.get("authorization") !== `Bearer ${this.token}`) {
      return failure(401, "Unauthorized");
    }
    const { pathname, searchParams: query } = new URL(url);
    const pass = (kubelet: KubeletSimulator, target: string) =>
      trustedRoutes.get(kubelet)!(new Request(`http://kubelet.invalid${target}`, { method }));

    const [, namespace, pod, verb] =
      /^\/api\/v1\/namespaces\/(.+)\/pods\/(.+)\/(log|exec|attach|portforward)$/.exec(pathname) ?? [];
    if (verb) {
      const kubelet = this.kubelets.find(({ pods }) =>
        pods.some((it) => it.name === pod && (it.namespace ?? "default") === namespace)
      );
      if (!kubelet) {
        return failure(404, `pods "${pod}" not found`);
      }
      if (verb === "portforward") {
        return await pass(kubelet, `/portForward/${namespace}/${pod}?${kubeletQuery(query)}`);
      }
      const container = encodeURIComponent(query.get("container") ?? "");
      if (verb === "log" && this.unreachableNodes.includes(kubelet.nodeName)) {
        return failure(500, "error dialing backend: connect: connection refused");
      }
      if (verb === "log") {
        return await pass(kubelet, `/containerLogs/${namespace}/${pod}/${container}?${query}`);
      }
      const reply = await pass(kubelet, `/${verb}/${namespace}/${pod}/${container}?${kubeletQuery(query)}`);
      return reply instanceof Response ? reply : { ...reply, protocols: [V5, V4] };
    }

    const podsPath = /^\/api\/v1(?:\/namespaces\/([^/]+))?\/pods(?:\/([^/]+))?$/.exec(pathname);
    if (podsPath) {
      return await podsPage(() => this.kubelets, podsPath[1], podsPath[2], query);
    }

    const match = /^\/api\/v1\/nodes(?:\/([^/]+)(?:\/proxy(\/.*))?)?$/.exec(pathname);
    if (!match) {
      return failure(404, "the server could not find the requested resource");
    }
    const names = [...new Set([...this.kubelets.map((it) => it.nodeName), ...this.unreachableNodes])].sort();
    if (match[1] === undefined) {
      return this.#page(names, query);
    }
    const name = decodeURIComponent(match[1]), kubelet = this.kubelets.find((it) => it.nodeName === name);
    if (!names.includes(name)) {
      return failure(404, `nodes "${name}" not found`);
    }
    if (match[2] === undefined) {
      return Response.json(nodeObject(name, "127.0.0.1", 10250));
    }
    if (kubelet && !this.unreachableNodes.includes(name)) {
      return await pass(kubelet, `${match[2]}?${query}`);
    }
    return failure(503, "error trying to reach service: connect: connection refused");
  }

  #page(names: string[], query: URLSearchParams): Response {
    if (query.get("labelSelector")) {
      return failure(400, "the simulator has no label selectors");
    }
    const start = Number(query.get("continue")), end = start + (Number(query.get("limit")) || Infinity);
    const items = names.slice(start, end).map((name) => nodeObject(name, "127.0.0.1", 10250));
    return Response.json({ kind: "NodeList", metadata: end < names.length ? { continue: String(end) } : {}, items });
  }
}
