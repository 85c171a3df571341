import { CALL_TIMEOUT } from "../client/channel.ts";
import { type Discovery, openClient, vetAddress } from "../client/discovery/discovery.ts";
import { A2AError } from "../protocol/errors.ts";
import type { JsonObject } from "../protocol/json.ts";
import { Line } from "./line.ts";

/** Fetches the extended card exactly as it was published. A client would normalize it and hide its problems. */
export async function fetchExtendedCard(discovery: Discovery): Promise<JsonObject> {
  if (!discovery.card.capabilities.extendedAgentCard) {
    throw new A2AError("UNSUPPORTED_OPERATION", "The agent's card declares no extended card. Leave out --extended.");
  }
  // The client is opened only to choose the interface, as it does for every other command.
  const client = await openClient(discovery, async () => {});
  await client.close();
  const line = new Line(discovery, client.interface, vetAddress(discovery, client.interface));
  try {
    await line.call("GetExtendedAgentCard", {}, { timeout: CALL_TIMEOUT });
    return line.wire.result as JsonObject;
  } finally {
    line.close();
  }
}
