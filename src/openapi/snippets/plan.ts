/** What a snippet sends, whatever its language. */
import { grpcPath, httpRequestOf, operationOf } from "../../protocol/calls/call.ts";
import { checkTarget } from "../../protocol/calls/check-call.ts";
import { invalidOptions } from "../../protocol/errors.ts";
import { parseExact } from "../../protocol/exact-json.ts";
import { isStreaming, type Method } from "../../protocol/methods.ts";
import { type PublicCall, withoutCredentials } from "../credentials.ts";

export const TOKEN_VARIABLE = "A2A_TOKEN";

/** Where the value of `A2A_TOKEN` goes, after `prefix`. */
export interface CredentialSlot {
  in: "header" | "query";
  name: string;
  prefix: string;
}

export const BEARER: CredentialSlot = { in: "header", name: "Authorization", prefix: "Bearer " };

interface Plan {
  headers: [name: string, value: string][];
  /** The header that gets the credential. */
  secret?: CredentialSlot;
  body: unknown;
  streams: boolean;
}

export interface HttpPlan extends Plan {
  verb: string;
  url: string;
  /** Whether the credential goes at the end of `url`. */
  secretInUrl: boolean;
}

export interface GrpcPlan extends Plan {
  operation: Method;
  /** `host:port` */
  authority: string;
  tls: boolean;
  path: string;
}

export function planOf(
  given: PublicCall,
  slot: CredentialSlot | undefined,
  own: Record<string, string>,
): HttpPlan | GrpcPlan {
  const call = withoutCredentials(given);
  const operation = operationOf(call);
  const problem = checkTarget(call) ?? (call.binding === "GRPC" && !operation && "gRPC needs a method of A2A 1.0.");
  if (problem) throw invalidOptions(problem);
  const streams = isStreaming(operation);
  // Sanitize the names: they come from a card or a document, and go between double quotes in a shell.
  const secret = slot?.in === "header" ? { ...slot, name: plain(slot.name), prefix: plain(slot.prefix) } : undefined;
  if (call.binding === "GRPC" && operation) {
    const { hostname, port, protocol } = new URL(call.endpoint);
    const tls = protocol === "https:";
    const authority = `${hostname}:${port || (tls ? 443 : 80)}`;
    const headers: Plan["headers"] = Object.entries({ "a2a-version": call.version, ...own });
    const metadata = secret && { ...secret, name: secret.name.toLowerCase() };
    return {
      operation,
      authority,
      tls,
      path: grpcPath(operation),
      headers,
      secret: metadata,
      body: call.body,
      streams,
    };
  }
  const request = httpRequestOf(call);
  const url = new URL(request.url);
  url.hash = "";
  if (slot?.in === "query") url.searchParams.append(slot.name, "");
  return {
    verb: request.method,
    url: url.href,
    headers: Object.entries({ ...request.headers, ...own }).map(([name, value]) => [usualCase(name), value]),
    secret,
    secretInUrl: slot?.in === "query",
    body: request.body === undefined ? undefined : parseExact(request.body),
    streams,
  };
}

function plain(text: string): string {
  return text.replace(/[^\w.= -]/g, "").replace(/^[ -]+/, "");
}

function usualCase(header: string): string {
  return header.replace(/^a2a|\b[a-z]/g, (start) => start.toUpperCase());
}

/** The protobuf message that a method takes. */
export function requestType(operation: Method): string {
  if (operation === "CreateTaskPushNotificationConfig") return "TaskPushNotificationConfig";
  return `${operation === "SendStreamingMessage" ? "SendMessage" : operation}Request`;
}
