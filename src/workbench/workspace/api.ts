/** How a page and its local process exchange the workspace. It is a set of entries, each of them JSON text. */
import { z } from "zod";

/** The most characters in one entry. */
export const MAX_ENTRY_LENGTH = 20_000_000;

export const syncSchema = z.object({
  /** The workspace that the page has loaded. A process with another one stores nothing. */
  path: z.string().optional(),
  /** Identifies the page, until it reloads. */
  writer: z.string(),
  /** The latest revision that the page has seen. */
  after: z.int(),
  /** `revision` is the one that the change was made to. No `text` means that the entry is deleted. */
  changes: z.array(z.object({ key: z.string(), text: z.string().max(MAX_ENTRY_LENGTH).optional(), revision: z.int() })),
});
export type SyncRequest = z.output<typeof syncSchema>;

export interface Entry {
  key: string;
  text?: string;
  revision: number;
  writer: string;
}

export interface SyncResult {
  /** The file that holds the workspace. */
  path: string;
  /** All that has changed since `after`. A change that is not among them was refused, as another page came first. */
  entries: Entry[];
}
