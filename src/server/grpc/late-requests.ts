import { ServerInterceptingCall, type ServerInterceptor, status } from "@grpc/grpc-js";
import { formatDuration } from "../../protocol/duration.ts";

/** Ends a call whose request is incomplete after `timeout` milliseconds. Handlers see only complete requests. */
export function endLateRequests(timeout: number): ServerInterceptor {
  const details = `The request did not arrive within ${formatDuration(timeout)} (clientTimeout). Send it again.`;
  return (_method, call) => {
    const timer = setTimeout(() => call.sendStatus({ code: status.DEADLINE_EXCEEDED, details }), timeout);
    return new ServerInterceptingCall(call, {
      start: (listen) =>
        listen({
          onReceiveHalfClose(next) {
            clearTimeout(timer);
            next();
          },
          onCancel: () => clearTimeout(timer),
        }),
    });
  };
}
