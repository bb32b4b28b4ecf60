/** Helpers for the tests of the control plane. */
import { assertEquals } from "#assert";
import { ControlPlane, type ControlPlaneOptions } from "../control_plane.ts";
import { createHandler, type HandlerOptions, type Resource, type ResourceRegistry, type Store } from "../mod.ts";
import { clientOf } from "./fixtures.ts";

export const WIDGETS = "/apis/example.com/v1/namespaces/default/widgets";

export function widgetCrd(version = {}, spec = {}) {
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: "widgets.example.com" },
    spec: {
      group: "example.com",
      scope: "Namespaced",
      names: { kind: "Widget", plural: "widgets" },
      versions: [{ name: "v1", served: true, storage: true, subresources: { status: {} }, ...version }],
      ...spec,
    },
  };
}

export function widget(name: string, spec: object = {}, metadata = {}) {
  return { apiVersion: "example.com/v1", kind: "Widget", metadata: { name, ...metadata }, spec };
}

/** A control plane with an in-process client. Disposing of it fails the test if its cleanup logged a failure. */
export function controlPlane(options: ControlPlaneOptions & HandlerOptions = {}) {
  const logged: unknown[] = [];
  const logger = { warn: (...entry: unknown[]) => logged.push(entry) };
  const plane = new ControlPlane({ logger, ...options });
  const { send } = clientOf(createHandler(plane, { logger, ...options }));
  const read = async (...args: Parameters<typeof send>) => await (await send(...args)).json();
  return { plane, send, read, [Symbol.dispose]: () => assertEquals(logged, []) };
}

export function ownerReference({ apiVersion, kind, metadata: { name, uid } }: Resource, blockOwnerDeletion = false) {
  return { apiVersion, kind, name, uid, blockOwnerDeletion };
}

export async function names<T extends Resource>(registry: ResourceRegistry<T>) {
  return (await registry.list()).items.map(({ metadata }) => metadata.name);
}

/** The store as a process sees it that dies after this many commits. */
export function dyingAfter(commits: number, store: Store) {
  let left = commits;
  const commit: Store["commit"] = (write) => {
    left--;
    return left >= 0 ? store.commit(write) : Promise.reject(new Error("crashed"));
  };
  const proxy = new Proxy(store, {
    get(target, name) {
      const member = Reflect.get(target, name);
      if (name === "commit") {
        return commit;
      }
      return typeof member === "function" ? member.bind(target) : member;
    },
  });
  return { store: proxy, hasCrashed: () => left < 0 };
}
