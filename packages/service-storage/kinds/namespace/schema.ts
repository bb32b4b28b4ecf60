/** The description of a Namespace. */
import { CORE, objectFields } from "../../schema/meta.ts";
import { field, list, string, type Struct, struct, time } from "../../schema/types.ts";

const spec = struct(`${CORE}.NamespaceSpec`, "What must happen before a Namespace goes.", {
  finalizers: field(1, list(string), "Each must be removed, through the finalize subresource, before it goes."),
});

const condition = struct(`${CORE}.NamespaceCondition`, "One aspect of a Namespace's state.", {
  type: field(1, string, "The aspect.", "required"),
  status: field(2, string, "True, False or Unknown.", "required"),
  lastTransitionTime: field(4, time, "When status last changed.", "null"),
  reason: field(5, string, "Why, for programs."),
  message: field(6, string, "Why, for people."),
});

const status = struct(`${CORE}.NamespaceStatus`, "The state of a Namespace.", {
  phase: field(1, string, "Active, or Terminating once deletion was requested."),
  conditions: field(2, list(condition, ["type"]), "The Namespace's conditions."),
});

export const namespaceSchema: Struct = struct(`${CORE}.Namespace`, "A scope for names.", {
  ...objectFields,
  spec: field(2, spec, "What must happen before it goes.", "always"),
  status: field(3, status, "Its state. Written through the status subresource.", "always"),
});
