/** Conditional writes to Kubernetes objects. */
import type { KubeApi } from "../cluster/api.ts";
import { AzureError } from "../errors.ts";

/** What every stored object has. */
export type ApiObject = {
  metadata: { name: string; namespace?: string | undefined; uid: string; resourceVersion: string };
};

/** The body of a merge patch. */
export type Patch = { metadata?: object; spec?: object; status?: object };

/** A change to an object. */
export interface Edit<T> {
  /** Gives the patch that the object needs, or `undefined` if it needs none. */
  patchFor(object: T): Patch | undefined;
  subresource?: "status";
  /** Merge lists by their keys, instead of replacing them. */
  strategic?: boolean;
}

const ATTEMPTS = 5;

/** For `catch`: gives `undefined` for an error with one of the statuses, and throws any other. */
export function ignoring(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (!(error instanceof AzureError && statuses.includes(error.status ?? 0))) throw error;
  };
}

/**
 * Patches an object on the condition that it is as it was read, and otherwise reads it and decides again.
 * Gives the object as it stands, or `undefined` if it is gone, or another has taken its name.
 */
export async function edit<T extends ApiObject>(
  { api, signal }: { api: KubeApi; signal: AbortSignal },
  path: string,
  known: T,
  { patchFor, subresource, strategic }: Edit<T>,
): Promise<T | undefined> {
  let object = known;
  for (let attempt = 1;; attempt++) {
    const patch = patchFor(object);
    if (!patch) return object;
    const patched = await api.request<T>(subresource ? `${path}/${subresource}` : path, {
      method: "PATCH",
      contentType: `application/${strategic ? "strategic-" : ""}merge-patch+json`,
      body: { ...patch, metadata: { ...patch.metadata, resourceVersion: object.metadata.resourceVersion } },
      signal,
    }).catch(attempt < ATTEMPTS ? ignoring(404, 409) : ignoring(404));
    if (patched) return patched;
    const current = await api.request<T>(path, { signal }).catch(ignoring(404));
    if (current?.metadata.uid !== known.metadata.uid) return undefined;
    object = current;
  }
}
