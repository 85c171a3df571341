/** Errors as the HTTP bindings carry them (§9.5, §11.6). */
import { type A2AError, ERROR_MAPPING } from "./errors.ts";
import type { FieldViolation } from "./json.ts";

export const ERROR_INFO = "type.googleapis.com/google.rpc.ErrorInfo";
export const BAD_REQUEST = "type.googleapis.com/google.rpc.BadRequest";

export type ErrorDetail =
  | { "@type": typeof ERROR_INFO; reason: string; domain: string; metadata: Record<string, string> }
  | { "@type": typeof BAD_REQUEST; fieldViolations: FieldViolation[] };

export function errorDetails({ code, metadata, violations }: A2AError): ErrorDetail[] {
  const domain = "transport" in ERROR_MAPPING[code] ? "errand" : "a2a-protocol.org";
  const details: ErrorDetail[] = [{ "@type": ERROR_INFO, reason: code, domain, metadata }];
  if (violations.length > 0) details.push({ "@type": BAD_REQUEST, fieldViolations: violations });
  return details;
}

export function toJsonRpcError(error: A2AError): { code: number; message: string; data: ErrorDetail[] } {
  return { code: ERROR_MAPPING[error.code].jsonRpc, message: error.message, data: errorDetails(error) };
}

export function toRestError(error: A2AError): {
  error: { code: number; status: string; message: string; details: ErrorDetail[] };
} {
  const { http, grpc } = ERROR_MAPPING[error.code];
  const status = http === 404 ? "NOT_FOUND" : grpc;
  return { error: { code: http, status, message: error.message, details: errorDetails(error) } };
}
