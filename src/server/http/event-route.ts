/** A task's event URL. */

import { type EventReceiver, tooLarge } from "../../features/events/receiver.ts";
import { A2AError } from "../../protocol/errors.ts";
import { toRestError } from "../../protocol/wire-errors.ts";
import { type Exchange, type HttpContext, jsonResponse, type Reply, readBytes } from "./exchange.ts";
import { PRIVATE } from "./link-page.ts";

const GONE = 410;

/** A GET changes nothing. Some providers send one to check the URL. */
export async function handleEvent(
  { events, settings: { limits } }: HttpContext & { events: EventReceiver },
  exchange: Exchange,
  path: string,
): Promise<Reply> {
  const { request, headers } = exchange;
  const address = await events.addressIn(path);
  if (request.method !== "POST") return jsonResponse({ message: "POST the event to this URL." }, 200, PRIVATE);
  try {
    const bytes = await readBytes(exchange, { ...limits, requestBytes: limits.eventBytes }).catch((error: A2AError) => {
      throw error.code === "REQUEST_TOO_LARGE" ? tooLarge(limits) : error;
    });
    await events.post(address, { body: Buffer.from(new Uint8Array(bytes)), headers });
    return jsonResponse({}, 200, PRIVATE);
  } catch (error) {
    if (!(error instanceof A2AError && error.code === "UNSUPPORTED_OPERATION")) throw error;
    // Providers stop retrying at this status.
    const { error: body } = toRestError(error);
    return jsonResponse({ error: { ...body, code: GONE } }, GONE, PRIVATE);
  }
}
