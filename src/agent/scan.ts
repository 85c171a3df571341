import type { Caller } from "../protocol/caller.ts";
import type { OptionalContent } from "../protocol/content.ts";
import type { Part } from "../protocol/types.ts";
import type { OpenedFile } from "./files.ts";

export interface ScanContext {
  /** Messages and downloads come in. Replies, progress, questions and artifacts go out. */
  direction: "incoming" | "outgoing";
  /** The agent's id. */
  agent: string;
  caller: Caller;
  taskId?: string;
  /**
   * Streams a `raw` part or a stored file. Resolves to `undefined` for any other part.
   * @example const file = await open(parts[0]);
   */
  open(part: Part): Promise<OpenedFile | undefined>;
}

/**
 * Returns nothing to accept the parts, or content to replace them. Throws `Rejected` to refuse them.
 *
 * @example
 * ```ts
 * const scan: Scan = (parts) => {
 *   if (parts.some(({ text }) => text?.includes("CONFIDENTIAL"))) throw new Rejected("Confidential text.");
 * };
 * ```
 */
export type Scan = (parts: Part[], context: ScanContext) => OptionalContent | Promise<OptionalContent>;
