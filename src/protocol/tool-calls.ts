/** How the model adapters describe a tool call: in the metadata of a text part, of a progress message or of a question. */
import type { Json } from "./json.ts";

export const TOOL_CALL = "errand/toolCall";

export type ToolActivity = {
  id: string;
  name: string;
  state: "awaiting approval" | "declined" | "running" | "done" | "failed";
  /** With an approval. Otherwise only if the agent shows its tools' results. */
  input?: Json;
  output?: Json;
};
