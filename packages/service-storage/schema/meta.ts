/** The descriptions of object metadata, delete options and the other parts that several kinds share. */
import { boolean, type Field, field, int64, list, map, string, type Struct, struct, time } from "./types.ts";

export const META = "io.k8s.apimachinery.pkg.apis.meta.v1";
export const CORE = "io.k8s.api.core.v1";

const ownerReference = struct(`${META}.OwnerReference`, "An object that owns this one.", {
  apiVersion: field(5, string, "The owner's API version.", "required"),
  kind: field(1, string, "The owner's kind.", "required"),
  name: field(3, string, "The owner's name.", "required"),
  uid: field(4, string, "The owner's UID.", "required"),
  controller: field(6, boolean, "Whether the owner is the managing controller.", "kept"),
  blockOwnerDeletion: field(7, boolean, "Whether foreground deletion of the owner waits for this object.", "kept"),
}, { atomic: true });

const managedFieldsEntry = struct(`${META}.ManagedFieldsEntry`, "The fields that one manager owns.", {
  manager: field(1, string, "The manager's name."),
  operation: field(2, string, "Apply or Update."),
  apiVersion: field(3, string, "The API version that the fields belong to."),
  time: field(4, time, "When the manager last changed the object."),
  fieldsType: field(6, string, "Always FieldsV1."),
  fieldsV1: field(7, { kind: "fieldsV1" }, "The tree of owned fields.", "kept"),
  subresource: field(8, string, "The subresource that was written, if any."),
});

const objectMeta = struct(`${META}.ObjectMeta`, "An object's identity and bookkeeping.", {
  name: field(1, string, "Unique within the namespace. It cannot change."),
  generateName: field(2, string, "A prefix from which the server makes a name when none is given."),
  namespace: field(3, string, "The namespace. It cannot change."),
  selfLink: field(4, string, "No longer used."),
  uid: field(5, string, "Set by the server. Differs between objects that had the same name at different times."),
  resourceVersion: field(6, string, "Set by the server on every write. Send it back to update only that version."),
  generation: field(7, int64, "The generation of the desired state."),
  creationTimestamp: field(8, time, "When the object was created. Set by the server."),
  deletionTimestamp: field(9, time, "When deletion was requested. The object stays until it has no finalizers."),
  deletionGracePeriodSeconds: field(10, int64, "Zero once deletion was requested.", "kept"),
  labels: field(11, map(string), "Pairs that selectors match."),
  annotations: field(12, map(string), "Free-form pairs for tools, 256 KiB in all."),
  ownerReferences: field(13, list(ownerReference, ["uid"]), "The objects that own this one."),
  finalizers: field(14, list(string, []), "Each must be removed before the object goes."),
  managedFields: field(17, list(managedFieldsEntry), "Who owns which fields, for server-side apply."),
});

/** Protobuf carries these in its envelope, so they have no field number. */
const typeFields: Record<string, Field> = {
  kind: field(-1, string, "The kind of object."),
  apiVersion: field(-2, string, "The version of the object's schema."),
};

export const objectFields: Record<string, Field> = {
  ...typeFields,
  metadata: field(1, objectMeta, "Identity and bookkeeping.", "always"),
};

const preconditions = struct(`${META}.Preconditions`, "What must hold for a deletion.", {
  uid: field(1, string, "The object's UID.", "kept"),
  resourceVersion: field(2, string, "The object's version.", "kept"),
});

export const deleteOptionsSchema: Struct = struct(`${META}.DeleteOptions`, "How to delete an object.", {
  ...typeFields,
  gracePeriodSeconds: field(1, int64, "Without effect on Services and Endpoints."),
  preconditions: field(2, preconditions, "What must hold."),
  orphanDependents: field(3, boolean, "The older spelling of the policy Orphan.", "kept"),
  propagationPolicy: field(4, string, "Background, Foreground or Orphan.", "kept"),
  dryRun: field(5, list(string), "All, to check the deletion without making it."),
});

export const objectReference: Struct = struct(`${CORE}.ObjectReference`, "Points at another object.", {
  kind: field(1, string, "The object's kind."),
  namespace: field(2, string, "Its namespace."),
  name: field(3, string, "Its name."),
  uid: field(4, string, "Its UID."),
  apiVersion: field(5, string, "Its API version."),
  resourceVersion: field(6, string, "The version that was seen."),
  fieldPath: field(7, string, "A part of it."),
}, { atomic: true });

export const condition: Struct = struct(`${META}.Condition`, "One aspect of an object's state.", {
  type: field(1, string, "The aspect.", "required"),
  status: field(2, string, "True, False or Unknown.", "required"),
  observedGeneration: field(3, int64, "The generation that was looked at."),
  lastTransitionTime: field(4, time, "When status last changed.", "required"),
  reason: field(5, string, "Why, for programs.", "required"),
  message: field(6, string, "Why, for people.", "required"),
});
