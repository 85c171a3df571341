import { ServerInterceptingCall, type ServerInterceptor, status } from "@grpc/grpc-js";
import { noMemory, Reservation } from "../../engine/memory/budget.ts";
import { formatDuration } from "../../protocol/duration.ts";

/** grpc-js buffers a whole request before any handler sees it. After this long, memory is reserved for the largest one. */
const SLOW_REQUEST_MS = 250;

/** Ends a call whose request is incomplete after `timeout` milliseconds, or is slow and finds no memory free. */
export function endLateRequests(timeout: number, maxBytes: number): ServerInterceptor {
  const details = `The request did not arrive within ${formatDuration(timeout)} (clientTimeout). Send it again.`;
  const slowMs = Math.min(SLOW_REQUEST_MS, timeout);
  return (_method, call) => {
    let memory: Reservation | undefined;
    const slow = (): void => {
      // The caller is not known yet, so its address stands for it.
      memory = new Reservation("body", { tenant: "", subject: call.getPeer().replace(/:\d+$/, ""), scopes: [] });
      if (memory.tryAdd(maxBytes))
        timer = setTimeout(() => call.sendStatus({ code: status.DEADLINE_EXCEEDED, details }), timeout - slowMs);
      else call.sendStatus({ code: status.UNAVAILABLE, details: noMemory().message });
    };
    let timer = setTimeout(slow, slowMs);
    const stop = (): void => {
      clearTimeout(timer);
      memory?.close();
    };
    return new ServerInterceptingCall(call, {
      start: (listen) =>
        listen({
          onReceiveHalfClose(next) {
            stop();
            next();
          },
          onCancel: stop,
        }),
    });
  };
}
