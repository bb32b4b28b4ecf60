/** The one error class, and the predicates that callers branch on. */

/** One reason behind a failure, often about one field. */
export interface StatusCause {
  /** Such as `FieldValueInvalid`. */
  reason: string;
  /** What is wrong. */
  message: string;
  /** The field's path, such as `spec.ports[0].port`. */
  field?: string | undefined;
}

/** The object that a failure is about, and its causes. */
export interface StatusDetails {
  /** The object's name. */
  name?: string | undefined;
  /** Its API group. */
  group?: string | undefined;
  /** Its kind or resource. */
  kind?: string | undefined;
  /** The individual problems. */
  causes?: StatusCause[] | undefined;
}

/** Why a request failed. It is empty where kube-apiserver gives no reason. */
export type StatusReason =
  | "BadRequest"
  | "Unauthorized"
  | "Forbidden"
  | "NotFound"
  | "MethodNotAllowed"
  | "NotAcceptable"
  | "AlreadyExists"
  | "Conflict"
  | "Expired"
  | "RequestEntityTooLarge"
  | "UnsupportedMediaType"
  | "Invalid"
  | "TooManyRequests"
  | "InternalError"
  | "ServiceUnavailable"
  | "Timeout"
  | "";

const CODES: Record<StatusReason, number> = {
  BadRequest: 400,
  Unauthorized: 401,
  Forbidden: 403,
  NotFound: 404,
  MethodNotAllowed: 405,
  NotAcceptable: 406,
  AlreadyExists: 409,
  Conflict: 409,
  Expired: 410,
  RequestEntityTooLarge: 413,
  UnsupportedMediaType: 415,
  Invalid: 422,
  TooManyRequests: 429,
  InternalError: 500,
  ServiceUnavailable: 503,
  Timeout: 504,
  "": 500,
};

/** A failure as the API sends it. */
export interface Status {
  /** Always `Status`. */
  kind: "Status";
  /** Always `v1`. */
  apiVersion: "v1";
  /** Always empty. */
  metadata: Record<never, never>;
  /** Always `Failure`. */
  status: "Failure";
  /** What went wrong. */
  message: string;
  /** A machine-readable reason. */
  reason?: StatusReason | undefined;
  /** The object and the causes. */
  details?: StatusDetails | undefined;
  /** The HTTP status code. */
  code: number;
}

/** Every failure of a registry or store. */
export class StatusError extends Error {
  /** Always `StatusError`. */
  override readonly name = "StatusError";
  /** A machine-readable reason. */
  readonly reason: StatusReason;
  /** The HTTP status code. */
  readonly code: number;
  /** The object and the causes. */
  readonly details: StatusDetails | undefined;

  /** Makes a failure whose code follows from its reason. */
  constructor(reason: StatusReason, message: string, options: { details?: StatusDetails; cause?: unknown } = {}) {
    super(message, options);
    this.reason = reason;
    this.code = CODES[reason];
    this.details = options.details;
  }

  /** The failure in wire shape. */
  get status(): Status {
    const { message, reason, details, code } = this;
    const head = { kind: "Status", apiVersion: "v1", metadata: {}, status: "Failure" } as const;
    return { ...head, message, reason: reason || undefined, details, code };
  }
}

function hasReason(error: unknown, reason: StatusReason): boolean {
  return error instanceof StatusError && error.reason === reason;
}

/** Whether the object does not exist. */
export function isNotFound(error: unknown): error is StatusError & { reason: "NotFound" } {
  return hasReason(error, "NotFound");
}

/** Whether the name is taken. */
export function isAlreadyExists(error: unknown): error is StatusError & { reason: "AlreadyExists" } {
  return hasReason(error, "AlreadyExists");
}

/** Whether a precondition failed, or another manager owns an applied field. */
export function isConflict(error: unknown): error is StatusError & { reason: "Conflict" } {
  return hasReason(error, "Conflict");
}

/** Whether the object broke a rule. `details.causes` names the fields. */
export function isInvalid(error: unknown): error is StatusError & { reason: "Invalid" } {
  return hasReason(error, "Invalid");
}

/** Whether a watch or a page asked for history that is gone. List again. */
export function isExpired(error: unknown): error is StatusError & { reason: "Expired" } {
  return hasReason(error, "Expired");
}

/** Whether a write may or may not have been stored. Read the object before trying again. */
export function isOutcomeUnknown(error: unknown): error is StatusError & { reason: "Timeout" } {
  return error instanceof StatusError && error.details?.causes?.[0]?.reason === "OutcomeUnknown";
}
