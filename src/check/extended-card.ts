import { CALL_TIMEOUT_MS } from "../client/channel.ts";
import { checkedAddress, openClient } from "../client/discovery/discovery.ts";
import type { Discovery } from "../client/discovery/types.ts";
import { A2AError } from "../protocol/errors.ts";
import type { JsonObject } from "../protocol/json.ts";
import { ProbeClient } from "./probe-client.ts";

/** Fetches the extended card exactly as it was published. A client would normalize it and hide its problems. */
export async function fetchExtendedCard(discovery: Discovery): Promise<JsonObject> {
  if (!discovery.card.capabilities.extendedAgentCard) {
    throw new A2AError("UNSUPPORTED_OPERATION", "The agent's card declares no extended card. Leave out --extended.");
  }
  // The client is opened only to choose the interface, as it does for every other command.
  const client = await openClient(discovery, async () => {});
  await client.close();
  const probeClient = new ProbeClient(discovery, client.interface, checkedAddress(discovery, client.interface));
  try {
    await probeClient.call("GetExtendedAgentCard", {}, { timeout: CALL_TIMEOUT_MS });
    return probeClient.wire.result as JsonObject;
  } finally {
    probeClient.close();
  }
}
