import type { ContainerRef, Pod, PodRef } from "../api/objects.ts";
import type { Kubelet } from "../calls/kubelet.ts";
import { KubeletError, printable } from "../errors.ts";
import { UsageError } from "./arguments.ts";
import { complain, type Invocation } from "./command.ts";

export function parsePodRef(operand: string | undefined): PodRef {
  const [, namespace, pod] = /^([^/]+)\/([^/]+)$/.exec(operand ?? "") ?? [];
  if (namespace && pod) return { namespace, pod };
  throw new UsageError(`name the pod as NAMESPACE/POD${operand ? `, such as default/${printable(operand, 60)}` : ""}`);
}

/** Asks the target's kubelets which of them has the pod. */
async function search(invocation: Invocation, ref: PodRef): Promise<{ node: string; pod: Pod }> {
  const results = await invocation.target.each(async (kubelet) =>
    (await kubelet.pods()).items.find(({ metadata }) =>
      metadata.namespace === ref.namespace && metadata.name === ref.pod
    )
  );
  const found = results.flatMap((result) =>
    result.ok && result.value ? [{ node: result.node, pod: result.value }] : []
  );
  // A pod that was deleted and made again may linger on its old node.
  const best = found.find(({ pod }) => !pod.metadata.deletionTimestamp) ?? found[0];
  if (best) return best;
  const failures = results.filter((result) => !result.ok);
  if (results.length === 1 && failures[0]) throw failures[0].error;
  for (const { error } of failures) await complain(invocation, error);
  const where = results.length === 1 ? `the node "${results[0]!.node}"` : "any node that answered";
  throw new KubeletError("NotFound", `Cannot find the pod ${ref.namespace}/${ref.pod} on ${where}`);
}

/** The kubelet that runs a pod. */
export async function findPod(invocation: Invocation, ref: PodRef): Promise<Kubelet> {
  return await invocation.target.kubelet((await search(invocation, ref)).node);
}

/** The container of `-c`, or else the pod's default or first one, with its kubelet. */
export async function findContainer(invocation: Invocation): Promise<[Kubelet, ContainerRef]> {
  const { target, flags: { container }, operands, stderr } = invocation, ref = parsePodRef(operands[0]);
  if (container !== undefined && target.onlyNode) return [await target.kubelet(target.onlyNode), { ...ref, container }];
  const { node, pod } = await search(invocation, ref);
  const names = pod.spec.containers.map(({ name }) => name);
  const preferred = pod.metadata.annotations?.["kubectl.kubernetes.io/default-container"];
  const chosen = container ?? names.find((name) => name === preferred) ?? names[0] ?? "";
  if (container === undefined && names.length > 1) {
    await stderr.write(`${printable(`Using the container ${chosen} of ${names.join(", ")}; choose with -c`)}\n`);
  }
  return [await target.kubelet(node), { ...ref, container: chosen }];
}
