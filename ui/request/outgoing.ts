import { maskUrl } from "../../src/client/tap.ts";
import { type Call, grpcPath, httpRequestOf, operationOf } from "../../src/protocol/calls/call.ts";
import { checkTarget } from "../../src/protocol/calls/check-call.ts";

interface Outgoing {
  verb: string;
  url: URL;
  headers: Record<string, string>;
}

/** The request that a call will send. `undefined` while the call is incomplete or invalid. */
export function outgoingOf(call: Call): Outgoing | undefined {
  if (checkTarget(call)) return undefined;
  try {
    if (call.binding !== "GRPC") {
      const { method, url, headers } = httpRequestOf(call);
      return { verb: method, url: new URL(maskUrl(url)), headers };
    }
    const operation = operationOf(call);
    return (
      operation && {
        verb: "gRPC",
        url: new URL(grpcPath(operation), call.endpoint),
        headers: { "a2a-version": call.version },
      }
    );
  } catch {
    return undefined;
  }
}
