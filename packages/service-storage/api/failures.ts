/** Builders for the failures that several parts report. */
import { type StatusCause, StatusError } from "./status.ts";

/** A user's value as it appears in a message: escaped, and cut if it is long. */
export function quote(value: unknown): string {
  const text = JSON.stringify(value) ?? "null";
  return text.length > 300 ? `${text.slice(0, 300)}…` : text;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function badRequest(message: string, cause?: unknown): StatusError {
  return new StatusError("BadRequest", message, { cause });
}

export function tooLarge(message: string): StatusError {
  return new StatusError("RequestEntityTooLarge", `Request entity too large: ${message}`);
}

export function internalError(message: string, cause?: unknown): StatusError {
  const details = { causes: [{ reason: "", message }] };
  return new StatusError("InternalError", `Internal error occurred: ${message}`, { details, cause });
}

export function notFound(resource: string, name: string): StatusError {
  return new StatusError("NotFound", `${resource} ${quote(name)} not found`, { details: { name, kind: resource } });
}

export function alreadyExists(resource: string, name: string): StatusError {
  const details = { name, kind: resource };
  return new StatusError("AlreadyExists", `${resource} ${quote(name)} already exists`, { details });
}

export function conflict(resource: string, name: string, why: string): StatusError {
  const details = { name, kind: resource };
  return new StatusError("Conflict", `Operation cannot be fulfilled on ${resource} ${quote(name)}: ${why}`, {
    details,
  });
}

export function invalid(kind: string, name: string, causes: StatusCause[]): StatusError {
  const lines = [...new Set(causes.map(({ field, message }) => `${field}: ${message}`))];

  const summary = lines.length > 1 ? `[${lines.join(", ")}]` : lines[0];
  return new StatusError("Invalid", `${kind} ${quote(name)} is invalid: ${summary}`, {
    details: { name, kind, causes },
  });
}

export function expired(revision: number): StatusError {
  return new StatusError("Expired", `too old resource version: ${revision}`);
}

/** Informers know this message and cause, and list again. */
export function tooNew(revision: number, current: number): StatusError {
  const details = { causes: [{ reason: "ResourceVersionTooLarge", message: "Too large resource version" }] };
  return new StatusError("Timeout", `Too large resource version: ${revision}, current: ${current}`, { details });
}

/** A store could not be reached or read. Nothing was written. */
export function unavailable(store: string, cause: unknown): StatusError {
  if (cause instanceof StatusError) return cause;
  return new StatusError("ServiceUnavailable", `${store} is unavailable: ${messageOf(cause)}`, { cause });
}

export function outcomeUnknown(store: string, cause: unknown): StatusError {
  const message = `${store} did not confirm the write, which may or may not be stored: ${messageOf(cause)}`;
  return new StatusError("Timeout", message, { details: { causes: [{ reason: "OutcomeUnknown", message }] }, cause });
}

/** A store that must not be used as it is. */
export function refusedStore(store: string, why: string, cause?: unknown): StatusError {
  return new StatusError("InternalError", `Cannot use ${store}: ${why}`, { cause });
}
