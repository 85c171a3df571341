/** Calls the dead-letter routes, which an Errand server has next to an agent's bindings. */

import { z } from "zod";
import { credentialsFor } from "../../client/auth/credentials.ts";
import type { RequestAuth } from "../../client/auth/request-auth.ts";
import { CALL_TIMEOUT_MS, credentialHeaders } from "../../client/channel.ts";
import { checkedAddress } from "../../client/discovery/discovery.ts";
import type { Discovery } from "../../client/discovery/types.ts";
import { Retries } from "../../client/retry.ts";
import { maskUrl } from "../../client/tap.ts";
import { AbortScope, overallTimeout } from "../../client/timing.ts";
import { httpFrames } from "../../client/transports/http-binding.ts";
import { fromRest } from "../../client/transports/remote-errors.ts";
import { invalidResponse } from "../../client/transports/transport.ts";
import type { AgentInterface } from "../../protocol/card-types.ts";
import { A2AError } from "../../protocol/errors.ts";
import { isObject, quote } from "../../protocol/json.ts";
import { SIGNED_PUSH_EXTENSION } from "../../protocol/push.ts";
import type { TaskPushNotificationConfigRequest } from "../../protocol/types.ts";
import type { ClientFlags } from "../client-flags.ts";
import { EXIT } from "../exit-codes.ts";
import { table } from "../table.ts";
import { withDiscovery } from "./discovered.ts";

const BINDING_PATH = /\/(rpc|rest)$/;
const HEADINGS = ["TASK", "ID", "URL", "PENDING", "SINCE", "ERROR"];

const listing = z.object({
  deadLetters: z.array(
    z.object({
      taskId: z.string(),
      id: z.string(),
      url: z.string().transform((url) => maskUrl(url)),
      pending: z.number(),
      attempts: z.number(),
      error: z.string(),
      since: z.string(),
    }),
  ),
});

export function dead(agent: string, flags: ClientFlags): Promise<number> {
  return withDiscovery(agent, flags, async (discovery, screen, signal) => {
    const { data } = listing.safeParse(await call(discovery, signal, "/dead-letters"));
    if (!data) throw invalidResponse("The agent's answer is not a list of dead letters.");
    const rows = data.deadLetters.map(({ taskId, id, url, pending, since, error }) => {
      return [taskId, id, url, String(pending), since.replace(/\.\d+/, ""), error];
    });
    if (flags.output === "json") screen.json(data);
    else if (flags.output === "jsonl") for (const letter of data.deadLetters) screen.json(letter);
    else if (rows.length === 0) screen.note("No dead letters.");
    else screen.lines(table(HEADINGS, rows));
    return EXIT.ok;
  });
}

export function retry(agent: string, config: TaskPushNotificationConfigRequest, flags: ClientFlags): Promise<number> {
  return withDiscovery(agent, flags, async (discovery, screen, signal) => {
    await call(discovery, signal, "/dead-letters/retry", JSON.stringify(config));
    if (flags.output !== "text") screen.json({});
    return EXIT.ok;
  });
}

/** Both routes are safe to retry. */
async function call(discovery: Discovery, signal: AbortSignal, path: string, body?: string): Promise<unknown> {
  const { settings, tap } = discovery;
  const binding = bindingOf(discovery);
  const address = checkedAddress(discovery, binding);
  const credentials = credentialsFor(discovery, binding, address);
  const url = address.href.replace(BINDING_PATH, path);
  async function* once(requestAuth?: RequestAuth): AsyncGenerator<unknown> {
    const abortScope = new AbortScope(signal).expireIn(settings.callTimeout ?? CALL_TIMEOUT_MS, overallTimeout);
    yield await attempt(discovery, abortScope.signal, { url, body }, requestAuth).finally(() => abortScope.release());
  }
  for (const retries = new Retries(settings, signal); ; ) {
    try {
      for await (const json of credentials?.(once, signal) ?? once()) return json;
    } catch (error) {
      await retries.after(error instanceof A2AError ? tap.redactError(error) : error);
    }
  }
}

async function attempt(
  discovery: Discovery,
  signal: AbortSignal,
  { url, body }: { url: string; body?: string },
  requestAuth?: RequestAuth,
): Promise<unknown> {
  const { settings, network, tap } = discovery;
  const link = { url, fetch: network.fetch, tap, maxResponseBytes: settings.maxResponseBytes };
  const headers = {
    ...(await credentialHeaders(settings)),
    ...requestAuth?.headers,
    ...(body && { "content-type": "application/json" }),
  };
  const request = { method: body ? "POST" : "GET", url, body };
  const frames = httpFrames(link, request, { headers, signal }, "Errand's JSON");
  for await (const { json, response, refuse } of frames) {
    if (isObject(json) && isObject(json.error)) throw fromRest(json.error, response, false);
    return response.status < 300 ? json : refuse();
  }
  throw invalidResponse(`${maskUrl(url)} answered with an empty stream.`);
}

function bindingOf(discovery: Discovery): AgentInterface {
  const { name, capabilities, supportedInterfaces } = discovery.card;
  const binding = supportedInterfaces.find(({ url }) => BINDING_PATH.test(url));
  if (binding && capabilities.extensions?.some(({ uri }) => uri === SIGNED_PUSH_EXTENSION)) {
    return binding;
  }
  const message = `Only an Errand agent that pushes has dead letters, and the card of ${quote(name)} is not such a one's.`;
  throw new A2AError("UNSUPPORTED_OPERATION", message);
}
