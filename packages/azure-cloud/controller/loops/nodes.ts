import type { InstanceMetadata } from "../../instances/instances.ts";
import { LABELS, type NodeAddress, UNINITIALIZED_TAINT } from "../../nodes/node.ts";
import { messageOf } from "../../runtime/error.ts";
import { edit } from "../edit.ts";
import {
  type ClusterNode,
  differs,
  eventsAbout,
  hasTaint,
  type Loop,
  type LoopContext,
  nodePath,
  taintsWithout,
} from "./loop.ts";
import { addressesFor, PROVIDED_IP_ANNOTATION } from "./node_addresses.ts";

/** The label of each fact, and its older name, which Kubernetes still sets too. */
const FACT_LABELS = [
  ["instanceType", "node.kubernetes.io/instance-type", "beta.kubernetes.io/instance-type"],
  ["zone", LABELS.zone, LABELS.betaZone],
  ["region", LABELS.region, "failure-domain.beta.kubernetes.io/region"],
] as const;

/** Initialises new nodes, and keeps the addresses of all up to date. */
export function nodeLoop(context: LoopContext): Loop {
  const { cloud, nodes, signal } = context;

  async function update(node: ClusterNode): Promise<boolean> {
    const facts = await cloud.instances.metadata(node, { signal });
    // The taint goes last, so that no pod lands on a node without addresses, and a crash in between is made good.
    const addressed = await edit(context, nodePath(node), node, {
      subresource: "status",
      patchFor: (node) => addressPatch(node, facts.nodeAddresses),
    });
    if (!addressed) return false;
    return await edit(context, nodePath(node), addressed, {
      patchFor: (node) => hasTaint(node, UNINITIALIZED_TAINT) ? initialPatch(node, facts) : labelPatch(node),
    }) !== undefined;
  }

  return {
    queue: { workers: 16, firstDelayMs: 1000, maxDelayMs: 300_000 },
    keys: () => nodes.list().sort(newFirst).map(({ metadata }) => metadata.name),
    onNode(previous, current) {
      const node = (current ?? previous)!;
      const tainted = previous && hasTaint(node, UNINITIALIZED_TAINT) && !hasTaint(previous, UNINITIALIZED_TAINT);
      return tainted || differs(previous, current, whatFindsTheMachine) ? [node.metadata.name] : [];
    },
    async sync(name) {
      const node = nodes.get(name);
      if (!node) return undefined;
      const record = hasTaint(node, UNINITIALIZED_TAINT) ? eventsAbout(context, "Node", node) : undefined;
      try {
        if (await update(node)) record?.("Normal", "Synced", "The node was initialised from its Azure machine");
      } catch (error) {
        record?.("Warning", "InitializationFailed", messageOf(error));
        throw error;
      }
      // Spread out, so that a large cluster does not ask about all its nodes at the same moment.
      return context.resyncPeriodMs * (0.75 + context.random() / 2);
    },
  };
}

function newFirst(a: ClusterNode, b: ClusterNode): number {
  return Number(hasTaint(b, UNINITIALIZED_TAINT)) - Number(hasTaint(a, UNINITIALIZED_TAINT));
}

function whatFindsTheMachine({ metadata: { labels, annotations } }: ClusterNode): unknown {
  return [labels?.[LABELS.resourceGroup], labels?.[LABELS.managed], annotations?.[PROVIDED_IP_ANNOTATION]];
}

function addressPatch(node: ClusterNode, fromCloud: NodeAddress[]) {
  const addresses = addressesFor(node, fromCloud);
  const text = (list: NodeAddress[] = []) => list.map(({ type, address }) => `${type} ${address}`).join();
  return text(addresses) === text(node.status?.addresses) ? undefined : { status: { addresses } };
}

function initialPatch(node: ClusterNode, facts: InstanceMetadata) {
  const labels = FACT_LABELS.flatMap(([fact, ...keys]) => facts[fact] ? keys.map((key) => [key, facts[fact]]) : []);
  const { providerID } = facts;
  return {
    metadata: { labels: Object.fromEntries(labels) },
    spec: {
      ...providerID && !node.spec?.providerID && { providerID },
      taints: taintsWithout(node, UNINITIALIZED_TAINT),
    },
  };
}

/** A node initialised long ago has only the older labels. */
function labelPatch({ metadata: { labels = {} } }: ClusterNode) {
  const missing = FACT_LABELS.filter(([, key, older]) => !(key in labels) && older in labels);
  if (missing.length === 0) return undefined;
  return { metadata: { labels: Object.fromEntries(missing.map(([, key, older]) => [key, labels[older]])) } };
}
