import type { Client } from "@modelcontextprotocol/client";

/** The maximum size of one message from a server. A step's result has its own, lower limit. */
export const MAX_MESSAGE_BYTES = 64 * 1024 * 1024;

/** An MCP client on one of the two transports. */
export interface Link {
  readonly client: Client;
  open(): Promise<void>;
  /** Also aborts an `open` in progress. */
  close(): Promise<void>;
  /** The end of the server's stderr output. */
  readonly stderrTail?: string;
}
