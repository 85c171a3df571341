import type { Client } from "@modelcontextprotocol/client";

/** For one message from a server. What a step may record has a lower limit of its own. */
export const MOST_BYTES = 64 * 1024 * 1024;

/** An MCP client on one of the two transports. */
export interface Link {
  readonly client: Client;
  open(): Promise<void>;
  /** Also ends an `open` that is under way. */
  close(): Promise<void>;
  /** What the server wrote to its stderr last. */
  readonly lastWords?: string;
}
