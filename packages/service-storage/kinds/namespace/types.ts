/** Namespaces, in wire shape. */
import type { Resource } from "../../api/meta.ts";

/** One aspect of a Namespace's state. */
export interface NamespaceCondition {
  /** The aspect. */
  type: string;
  /** `True`, `False` or `Unknown`. */
  status: string;
  /** When `status` last changed. */
  lastTransitionTime?: string | null | undefined;
  /** Why, for programs. */
  reason?: string | undefined;
  /** Why, for people. */
  message?: string | undefined;
}

/** A scope for names. Objects can be stored in a namespace that was never created. */
export interface Namespace extends Resource {
  /** Always `Namespace`. */
  kind: "Namespace";
  /** Always `v1`. */
  apiVersion: "v1";
  /** A deleted Namespace stays until its `finalizers` are gone. `kubernetes` goes once it is empty. */
  spec: { finalizers?: string[] | undefined };
  /** `phase` is `Terminating` once deletion was requested. */
  status: { phase: "Active" | "Terminating"; conditions?: NamespaceCondition[] | undefined };
}
