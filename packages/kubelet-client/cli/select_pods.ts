/** Which pods a table is about. */
import type { Pod } from "../api/objects.ts";
import { printable } from "../errors.ts";
import type { ListPodsOptions } from "../pods/source.ts";
import type { Invocation } from "./command.ts";
import { byName } from "./format.ts";

interface Identity {
  namespace: string;
  name: string;
}

export interface PodScope {
  /** The nodes to call. Absent when they are the target's own. */
  nodes: string[] | undefined;
  includes(pod: Identity): boolean;
}

export function byIdentity(a: Identity, b: Identity): number {
  return byName(a.namespace, b.namespace) || byName(a.name, b.name);
}

export function listOptions({ flags, signal }: Invocation): ListPodsOptions {
  return { allNamespaces: flags["all-namespaces"], labelSelector: flags.selector, signal };
}

/** The API server's pods that `-n`, `-A` and `-l` select. If there are none, it says so. */
export async function listPods(invocation: Invocation): Promise<Pod[]> {
  const { target, flags, stderr } = invocation;
  const client = await target.client();
  const pods = await client.listPods(listOptions(invocation));
  if (pods.length === 0) {
    const where = flags["all-namespaces"] ? "" : ` in the namespace ${printable(client.namespace)}`;
    await stderr.write(`No pods found${where}\n`);
  }
  return pods;
}

/** With a node target, its pods in every namespace or that of `-n`. Without one, those of {@linkcode listPods}. */
export async function podScope(invocation: Invocation): Promise<PodScope> {
  const { target, flags } = invocation;
  if (target.isExplicit) {
    const namespace = flags["all-namespaces"] ? undefined : flags.namespace;
    return { nodes: undefined, includes: (pod) => namespace === undefined || pod.namespace === namespace };
  }
  const pods = await listPods(invocation);
  // A static pod's UID differs between the kubelet and the API server, so pods are matched by name.
  const key = ({ namespace, name }: Identity) => `${namespace}/${name}`;
  const keys = new Set(pods.map(({ metadata }) => key(metadata)));
  const nodes = new Set(pods.flatMap(({ spec }) => spec.nodeName || []));
  return { nodes: [...nodes], includes: (pod) => keys.has(key(pod)) };
}

/** The items in the scope, by namespace and name. */
export function select<T>(items: readonly T[], scope: PodScope, identify: (item: T) => Identity): T[] {
  return items.filter((item) => scope.includes(identify(item))).sort((a, b) => byIdentity(identify(a), identify(b)));
}
