/** Sends and follows a full SendMessageRequest, including fields for which `stream` has no option. */
import type { SendMessageRequest } from "../protocol/types.ts";
import type { Client } from "./client.ts";
import type { Following } from "./following/following.ts";

type Start = (request: SendMessageRequest, signal: AbortSignal) => Following;

/** Each client registers here when it is created, so that this file does not load the client's code. */
export const startByClient = new WeakMap<Client, Start>();

export function streamRequest(client: Client, request: SendMessageRequest, signal: AbortSignal): Following {
  return (startByClient.get(client) as Start)(request, signal);
}
