/** From what a caller sends to a typed object with its defaults. */
import { badRequest, quote } from "../api/failures.ts";
import type { ApiObject } from "../api/meta.ts";
import type { StatusError } from "../api/status.ts";
import { decode, TypeMismatch } from "../schema/decode.ts";
import type { WriteOptions } from "./options.ts";
import type { Strategy } from "./strategy.ts";

const MAX_COMPLAINTS = 100;

/** Applies `fieldValidation` to unknown or repeated fields. */
export function complain(
  complaints: string[],
  { fieldValidation, onWarning }: WriteOptions,
  refuse: (why: string) => StatusError = badRequest,
): void {
  if (!complaints.length || fieldValidation === "Ignore") return;
  const first = complaints.slice(0, MAX_COMPLAINTS);
  if (fieldValidation === "Strict") throw refuse(`strict decoding error: ${first.join(", ")}`);
  for (const text of first) onWarning?.(text);
}

/** `name` is the one that the object must have, if the call names one. `refuse` words a failure to decode. */
export function intake<T extends ApiObject>(
  strategy: Strategy<T>,
  input: unknown,
  options: WriteOptions & { name?: string | undefined },
  refuse: (why: string) => StatusError = (why) => badRequest(`cannot read the ${strategy.kind}: ${why}`),
): T {
  const unknown: string[] = [];
  let object: T;
  try {
    object = decode<T>(strategy.schema, input, (path) => unknown.push(`unknown field ${quote(path)}`));
  } catch (error) {
    throw error instanceof TypeMismatch ? refuse(error.message) : error;
  }
  const kind = object.kind ??= strategy.kind, apiVersion = object.apiVersion ??= "v1";
  if (kind !== strategy.kind || apiVersion !== "v1") {
    throw refuse(`expected kind ${strategy.kind} in version v1, got ${quote(kind)} in ${quote(apiVersion)}`);
  }
  complain(unknown, options, refuse);

  const { metadata } = object;
  const namespace = metadata.namespace ??= options.namespace || "default";
  if (namespace !== (options.namespace || namespace)) {
    throw badRequest(`the object's namespace ${quote(namespace)} is not the request's, ${quote(options.namespace)}`);
  }
  const name = metadata.name ??= "";
  if (name !== (options.name ?? name)) {
    throw badRequest(`the object's name ${quote(name)} is not the request's, ${quote(options.name)}`);
  }
  delete (metadata as { selfLink?: string }).selfLink;
  strategy.setDefaults(object);
  return object;
}
