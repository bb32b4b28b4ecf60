/** Makes the cluster match one ExternalService. */
import {
  ApiException,
  CustomObjectsApi,
  type KubeConfig,
  type KubernetesObject,
  KubernetesObjectApi,
  PatchStrategy,
} from "@kubernetes/client-node";
import {
  API,
  endpointSliceFor,
  type ExternalService,
  type ExternalServiceStatus,
  MANAGER,
  serviceFor,
} from "./resources.ts";

function hasCode(error: unknown, code: number): error is ApiException<string> {
  return error instanceof ApiException && error.code === code;
}

export class Reconciler {
  readonly #objects: KubernetesObjectApi;
  readonly #customObjects: CustomObjectsApi;

  constructor(kubeConfig: KubeConfig) {
    this.#objects = KubernetesObjectApi.makeApiClient(kubeConfig);
    this.#customObjects = kubeConfig.makeApiClient(CustomObjectsApi);
  }

  /** @throws {Error} If the API server fails. Call it again later. */
  async reconcile(namespace: string, name: string): Promise<void> {
    const owner = await this.#read(namespace, name);
    // The garbage collector removes what a deleted ExternalService owns.
    if (!owner || owner.metadata.deletionTimestamp) {
      return;
    }
    const status = { ...await this.#applyDependents(owner), observedGeneration: owner.metadata.generation };
    await this.#customObjects.replaceNamespacedCustomObjectStatus({
      ...API,
      namespace,
      name,
      body: { ...owner, status },
    });
  }

  async #read(namespace: string, name: string): Promise<ExternalService | undefined> {
    try {
      return await this.#customObjects.getNamespacedCustomObject({ ...API, namespace, name });
    } catch (error) {
      if (hasCode(error, 404)) {
        return undefined;
      }
      throw error;
    }
  }

  async #applyDependents(owner: ExternalService): Promise<ExternalServiceStatus> {
    try {
      await this.#apply(endpointSliceFor(owner));
      const service = await this.#apply(serviceFor(owner));
      return { clusterIP: service.spec?.clusterIP };
    } catch (error) {
      // Trying again cannot cure an invalid spec, so the user is told.
      if (hasCode(error, 422)) {
        return { error: JSON.parse(error.body).message };
      }
      throw error;
    }
  }

  #apply<T extends KubernetesObject>(object: T): Promise<T> {
    const force = true;
    return this.#objects.patch(object, undefined, undefined, MANAGER, force, PatchStrategy.ServerSideApply);
  }
}
