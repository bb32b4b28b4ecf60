import type { Pod, PodList, PodRef } from "../api/objects.ts";
import type { Listing } from "../calls/list.ts";
import { KubeletError } from "../errors.ts";
import type { FleetResult } from "../nodes/fleet.ts";
import type { CallOptions } from "../transport/deadline.ts";
import { podMatcher } from "./selector.ts";
import { podName, type PodQuery, type PodSource } from "./source.ts";

type Replies = FleetResult<PodList>[];

/** The pods that match, each marked with the node that reported it. */
function matching(replies: Replies, query: PodQuery): Pod[] {
  const matches = podMatcher(query);
  return replies.flatMap((reply) => {
    const pods = reply.ok ? reply.value.items.filter(matches) : [];
    return pods.map((pod) => ({ ...pod, spec: { ...pod.spec, nodeName: reply.node } }));
  });
}

/** The pods that kubelets report, for a client that cannot ask the API server. */
export class KubeletPods implements PodSource {
  readonly #askKubelets: (options: CallOptions) => Promise<Replies>;

  constructor(askKubelets: (options: CallOptions) => Promise<Replies>) {
    this.#askKubelets = askKubelets;
  }

  async get(ref: PodRef, options: CallOptions): Promise<Pod> {
    const replies = await this.#askKubelets(options);
    const found = matching(replies, { namespace: ref.namespace, name: ref.pod });
    // A pod that was deleted and made again may linger on its old node.
    const pod = found.find(({ metadata }) => !metadata.deletionTimestamp) ?? found[0];
    if (pod) {
      return pod;
    }
    const errors = replies.flatMap((reply) => reply.ok ? [] : [reply.error]);
    const [firstError] = errors;
    if (firstError && errors.length === replies.length) {
      throw firstError;
    }
    let where = replies.length === 1 ? `the node "${replies[0]?.node}"` : "any node";
    if (firstError) {
      where += ` that answered; ${errors.length} did not, the first with: ${firstError.message}`;
    }
    throw new KubeletError("NotFound", `Cannot find the pod ${podName(ref)} on ${where}`);
  }

  async list(query: PodQuery, options: CallOptions): Promise<Listing<Pod>> {
    const replies = await this.#askKubelets(options);
    // A listing without one node's pods would say that they are gone.
    const failure = replies.find((reply) => !reply.ok);
    if (failure) {
      throw failure.error;
    }
    return { items: matching(replies, query) };
  }
}
