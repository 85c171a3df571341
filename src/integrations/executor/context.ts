/** Builds the argument of `execute`, with the SDK's own classes. */
import { type Message, SendMessageRequest, Task } from "@a2a-js/sdk";
import { RequestContext, ServerCallContext, STATE_HEADERS_KEY, type User } from "@a2a-js/sdk/server";
import type { Turn } from "../../index.ts";
import { ANONYMOUS, type Caller, DEFAULT_TENANT, isSameCaller } from "../../protocol/caller.ts";

export function requestContextOf(turn: Turn): RequestContext {
  const { taskId, contextId, caller, extensions, acceptedOutputModes, metadata } = turn;
  const tenant = caller.tenant === DEFAULT_TENANT ? undefined : caller.tenant;
  const request = SendMessageRequest.fromJSON({
    tenant,
    message: { ...turn.message, taskId, contextId },
    configuration: { acceptedOutputModes },
    metadata,
  });
  keepNullData(request.message);
  const call = new ServerCallContext({
    user: userOf(caller),
    tenant,
    requestedExtensions: [...extensions],
    requestedVersion: "1.0",
    // No headers are stored: they hold credentials, and the executor may be called long after the request.
    state: new Map([[STATE_HEADERS_KEY, {}]]),
  });
  const references = turn.message.referenceTaskIds?.length ? turn.referenceTasks.map(Task.fromJSON) : undefined;
  return new RequestContext(request, taskId, contextId, call, turn.task && Task.fromJSON(turn.task), references);
}

function userOf(caller: Caller): User & Caller {
  const isAuthenticated = !isSameCaller(caller, ANONYMOUS);
  return { ...caller, isAuthenticated, userName: isAuthenticated ? caller.subject : "" };
}

/** `fromJSON` reads the part `{ "data": null }` as one with no content. */
function keepNullData(message: Message | undefined): void {
  for (const part of message?.parts ?? []) part.content ??= { $case: "data", value: null };
}
