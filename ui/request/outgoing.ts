import { maskUrl } from "../../src/client/tap.ts";
import { type Call, grpcPath, httpRequestOf, operationOf } from "../../src/protocol/calls/call.ts";
import { checkTarget } from "../../src/protocol/calls/check-call.ts";

interface Outgoing {
  verb: string;
  url: URL;
  headers: Record<string, string>;
}

/** What a call puts on the wire, by the mapping that sends it. `undefined` while that cannot be told. */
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
