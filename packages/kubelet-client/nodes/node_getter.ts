import type { Node } from "../api/objects.ts";
import type { CallOptions } from "../transport/deadline.ts";

/** Options of {@linkcode NodeGetter.list}. */
export interface ListNodesOptions extends CallOptions {
  /** Keep the nodes that match this selector, such as `pool=gpu`. Default: all. */
  labelSelector?: string | undefined;
}

/** Looks nodes up: in the API server, an informer's cache or a fixed list. */
export interface NodeGetter {
  /** The node of that name, or nothing if there is none. */
  get(name: string, options: { signal: AbortSignal }): Node | undefined | Promise<Node | undefined>;
  /** Every node. Only {@linkcode KubeletClient.listNodes} needs it. */
  list?(options: ListNodesOptions): Node[] | Promise<Node[]>;
}

export function nameOf(node: string | Node): string {
  const name = typeof node === "string" ? node : node?.metadata?.name;
  if (name) {
    return name;
  }
  throw new TypeError("Cannot use the node: give its name, or a Node that has metadata.name");
}

export function fixedNodes(nodes: readonly Node[]): NodeGetter {
  const byName = new Map(nodes.map((node) => [nameOf(node), node]));
  return {
    get: (name) => byName.get(name),
    list({ labelSelector }) {
      if (labelSelector) {
        throw new TypeError("Cannot apply a label selector to a fixed list of nodes");
      }
      return [...byName.values()];
    },
  };
}
