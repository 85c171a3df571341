/** The routes that an Errand server has beside an agent's bindings. */
import { z } from "zod";
import { CALL_TIMEOUT, credentialHeaders } from "../../client/channel.ts";
import { type Discovery, vetAddress } from "../../client/discovery/discovery.ts";
import { Retries } from "../../client/retry.ts";
import { maskUrl } from "../../client/tap.ts";
import { Limit, overallTimeout } from "../../client/timing.ts";
import { httpFrames } from "../../client/transports/http-binding.ts";
import { fromRest } from "../../client/transports/remote-errors.ts";
import { invalidResponse } from "../../client/transports/transport.ts";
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
      url: z.string().transform(maskUrl),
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

/** Both routes are safe to ask again. */
async function call(discovery: Discovery, signal: AbortSignal, path: string, body?: string): Promise<unknown> {
  const { settings, tap } = discovery;
  const url = baseOf(discovery) + path;
  for (const retries = new Retries(settings, signal); ; ) {
    const limit = new Limit(signal).expireIn(settings.callTimeout ?? CALL_TIMEOUT, overallTimeout);
    try {
      return await attempt(discovery, limit.signal, url, body);
    } catch (error) {
      await retries.after(error instanceof A2AError ? tap.concealError(error) : error);
    } finally {
      limit.release();
    }
  }
}

async function attempt(discovery: Discovery, signal: AbortSignal, url: string, body?: string): Promise<unknown> {
  const { settings, network, tap } = discovery;
  const link = { url, fetch: network.fetch, tap, maxResponseBytes: settings.maxResponseBytes };
  const headers = { ...(await credentialHeaders(settings)), ...(body && { "content-type": "application/json" }) };
  const request = { method: body ? "POST" : "GET", url, body };
  const frames = httpFrames(link, request, { headers, signal, alive() {} }, "Errand's JSON");
  for await (const { json, response, refuse } of frames) {
    if (isObject(json) && isObject(json.error)) throw fromRest(json.error, response, false);
    return response.status < 300 ? json : refuse();
  }
  throw invalidResponse(`${maskUrl(url)} answered with an empty stream.`);
}

function baseOf(discovery: Discovery): string {
  const { name, capabilities, supportedInterfaces } = discovery.card;
  const binding = supportedInterfaces.find(({ url }) => BINDING_PATH.test(url));
  if (binding && capabilities.extensions?.some(({ uri }) => uri === SIGNED_PUSH_EXTENSION)) {
    return vetAddress(discovery, binding).href.replace(BINDING_PATH, "");
  }
  const message = `Only an Errand agent that pushes has dead letters, and the card of ${quote(name)} is not such a one's.`;
  throw new A2AError("UNSUPPORTED_OPERATION", message);
}
