import type { FieldViolation } from "./json.ts";

/**
 * The base class of every error that Errand throws. `code` is stable; the message is for people, and may be shown to a
 * caller.
 *
 * @example
 * ```ts
 * if (error instanceof ErrandError) console.error(error.code, error.message);
 * ```
 */
export class ErrandError extends Error {
  override name = "ErrandError";
  readonly code: string;

  constructor(code: string, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}

/**
 * Throw it to decline a task. The task ends as `rejected`, and the caller reads `why`.
 *
 * @example
 * ```ts
 * throw new Rejected("I only handle refunds.");
 * ```
 */
export class Rejected extends ErrandError {
  override name = "Rejected";

  constructor(why: string, options?: ErrorOptions) {
    super("REJECTED", why, options);
  }
}

/**
 * Throw it to fail a task with a reason that the caller may read. A step that throws it is not retried.
 *
 * @example
 * ```ts
 * throw new Failed("There is no order 1042.");
 * ```
 */
export class Failed extends ErrandError {
  override name = "Failed";

  constructor(why: string, options?: ErrorOptions) {
    super("FAILED", why, options);
  }
}

/**
 * A question, a step or a call ran out of time.
 *
 * @example
 * ```ts
 * if (error instanceof TimeoutError) console.error("No answer in time.");
 * ```
 */
export class TimeoutError extends ErrandError {
  override name = "TimeoutError";

  constructor(message: string, options?: ErrorOptions) {
    super("TIMEOUT", message, options);
  }
}

/** How each protocol error appears on each binding. The first nine rows are §5.4, the next five §9.5. */
export const ERROR_MAPPING = {
  TASK_NOT_FOUND: { jsonRpc: -32001, http: 404, grpc: "NOT_FOUND" },
  TASK_NOT_CANCELABLE: { jsonRpc: -32002, http: 400, grpc: "FAILED_PRECONDITION" },
  PUSH_NOTIFICATION_NOT_SUPPORTED: { jsonRpc: -32003, http: 400, grpc: "FAILED_PRECONDITION" },
  UNSUPPORTED_OPERATION: { jsonRpc: -32004, http: 400, grpc: "FAILED_PRECONDITION" },
  CONTENT_TYPE_NOT_SUPPORTED: { jsonRpc: -32005, http: 400, grpc: "INVALID_ARGUMENT" },
  INVALID_AGENT_RESPONSE: { jsonRpc: -32006, http: 500, grpc: "INTERNAL" },
  EXTENDED_AGENT_CARD_NOT_CONFIGURED: { jsonRpc: -32007, http: 400, grpc: "FAILED_PRECONDITION" },
  EXTENSION_SUPPORT_REQUIRED: { jsonRpc: -32008, http: 400, grpc: "FAILED_PRECONDITION" },
  VERSION_NOT_SUPPORTED: { jsonRpc: -32009, http: 400, grpc: "FAILED_PRECONDITION" },

  INVALID_PARAMS: { jsonRpc: -32602, http: 400, grpc: "INVALID_ARGUMENT" },
  INVALID_REQUEST: { jsonRpc: -32600, http: 400, grpc: "INVALID_ARGUMENT" },
  PARSE_ERROR: { jsonRpc: -32700, http: 400, grpc: "INVALID_ARGUMENT" },
  METHOD_NOT_FOUND: { jsonRpc: -32601, http: 404, grpc: "UNIMPLEMENTED" },
  INTERNAL_ERROR: { jsonRpc: -32603, http: 500, grpc: "INTERNAL" },

  // Proxies and HTTP clients act on these errors, so JSON-RPC responds with their HTTP status instead of 200.
  UNAUTHENTICATED: { jsonRpc: -32000, http: 401, grpc: "UNAUTHENTICATED", transport: true },
  PERMISSION_DENIED: { jsonRpc: -32000, http: 403, grpc: "PERMISSION_DENIED", transport: true },
  REQUEST_TOO_LARGE: { jsonRpc: -32600, http: 413, grpc: "RESOURCE_EXHAUSTED", transport: true },
  RATE_LIMITED: { jsonRpc: -32000, http: 429, grpc: "RESOURCE_EXHAUSTED", transport: true },
  UNAVAILABLE: { jsonRpc: -32603, http: 503, grpc: "UNAVAILABLE", transport: true },
} as const;

export type A2AErrorCode = keyof typeof ERROR_MAPPING;

interface A2AErrorOptions extends ErrorOptions {
  /** The invalid fields. @example [{ field: "message.parts", description: "must not be empty" }] */
  violations?: FieldViolation[];
  /** The metadata of the error's `ErrorInfo`. @example { orderId: "1042" } */
  metadata?: Record<string, string>;
  /** Milliseconds after which the same request may succeed. @example 30_000 */
  retryAfter?: number;
}

/**
 * A protocol error, the same on every binding. `code` is the `reason` of its `ErrorInfo`.
 *
 * @example
 * ```ts
 * if (error instanceof A2AError && error.code === "TASK_NOT_FOUND") console.error("The task is gone.");
 * ```
 */
export class A2AError extends ErrandError {
  override name = "A2AError";
  declare readonly code: A2AErrorCode;
  /** The invalid fields, for `INVALID_PARAMS`. */
  readonly violations: FieldViolation[];
  readonly metadata: Record<string, string>;
  /** Milliseconds after which the same request may succeed. */
  readonly retryAfter: number | undefined;

  constructor(code: A2AErrorCode, message: string, options: A2AErrorOptions = {}) {
    super(code, message, options);
    this.violations = options.violations ?? [];
    this.metadata = options.metadata ?? {};
    this.retryAfter = options.retryAfter;
  }
}

export function describeViolations(violations: readonly FieldViolation[]): string {
  return violations.map(({ field, description }) => `${field} ${description}`.trim()).join("; ");
}

/** The error for invalid options or flags, or for an invalid file that they name. */
export function invalidOptions(message: string): ErrandError {
  return new ErrandError("INVALID_OPTIONS", message);
}

export function invalidParams(...violations: FieldViolation[]): A2AError {
  return new A2AError("INVALID_PARAMS", `Invalid parameters: ${describeViolations(violations)}`, { violations });
}

/** The `metadata.cause` of an `UNAVAILABLE` error from an overloaded server. */
export const BACKLOG_FULL = "backlog";

/** The error for a valid request that cannot be served now, and is safe to retry. */
export function unavailable(why: string, options?: A2AErrorOptions): A2AError {
  return new A2AError("UNAVAILABLE", `${why} Send the same request again.`, { retryAfter: 1000, ...options });
}
