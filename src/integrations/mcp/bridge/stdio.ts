/** Stdout carries the protocol, so all other output goes to stderr. */
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import type { Client } from "../../../client/client.ts";
import type { AgentCard } from "../../../protocol/card-types.ts";
import { ErrandError } from "../../../protocol/errors.ts";
import { printableLine } from "../../../protocol/printable.ts";
import { Bridge } from "./bridge.ts";
import type { BridgeSettings } from "./tool-call.ts";

const EXTENDED_CARD_TIMEOUT_MS = 10_000;

const note = (line: string): void => console.error(printableLine(line));

class Stdio extends StdioServerTransport {
  #markClosed = (): void => {};
  readonly closed = new Promise<void>((resolve) => {
    this.#markClosed = resolve;
  });

  override async close(): Promise<void> {
    await super.close();
    this.#markClosed();
  }
}

/** Resolves when the host disconnects. */
export async function offerOnStdio(
  client: Client,
  settings: Pick<BridgeSettings, "wait" | "poll" | "allowModelApprovals" | "authAdvice">,
): Promise<void> {
  const card = await readBestCard(client);
  const bridge = new Bridge({ ...settings, client, card, note });
  const transport = new Stdio();
  serveStdio(({ era }) => bridge.server(era), { transport, onerror: (error) => note(`MCP: ${error.message}`) });
  note(`Offering ${card.name} on stdio, as the MCP tools ${bridge.toolNames.join(", ")}.`);
  if (process.stdin.isTTY) note("This is for an MCP host to start: see docs/reference/mcp.md. Ctrl-C ends it.");
  await transport.closed;
  await bridge.settled();
}

/** The extended card may have skills that only this caller can use. */
async function readBestCard(client: Client): Promise<AgentCard> {
  if (!client.card.capabilities.extendedAgentCard) return client.card;
  try {
    return await client.getExtendedAgentCard({ timeout: EXTENDED_CARD_TIMEOUT_MS });
  } catch (error) {
    if (!(error instanceof ErrandError)) throw error;
    note(`Only the public card's skills are offered, as the extended card could not be read: ${error.message}`);
    return client.card;
  }
}
