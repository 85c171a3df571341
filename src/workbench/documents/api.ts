/** The API between the app and its local process for the OpenAPI document. */
import { z } from "zod";
import type { Operation, SpecFinding } from "../../openapi/model.ts";
import { json, struct } from "../../protocol/fields.ts";
import { dialectSchema } from "../api.ts";

const text = z.string();
const call = dialectSchema.extend({
  endpoint: text,
  method: text,
  body: z.unknown(),
  agentCardUrl: text.optional(),
  notSecret: z.array(text).optional(),
  takes: z.object({ securitySchemes: struct, security: z.array(struct) }).optional(),
});
const documentation = z
  .object({ summary: text, description: text, requestSchema: json, responseSchema: json })
  .partial();

export const editSchema = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("add"), call, documentation }),
  z.object({ kind: z.literal("update"), id: text, call }),
  z.object({ kind: z.literal("document"), id: text, documentation }),
  /** `publicCard` comes with an extended `card`. */
  z.object({ kind: z.literal("card"), id: text, card: struct, publicCard: struct.optional() }),
]);
export type Edit = z.output<typeof editSchema>;

export interface Outline {
  /** Absolute, so that it can also be the key of the document's local settings. */
  path: string;
  name: string;
  revision: string;
  title: string;
  findings: SpecFinding[];
  operations: (Pick<Operation, "id" | "kind" | "summary"> & { label: string })[];
}

/** What an edit would do. */
export interface Preview {
  /** The file that it would change, or create. */
  name: string;
  /** Absent for a file that does not exist yet. */
  revision?: string;
  /** A unified diff, from the first hunk on. Empty if nothing would change. */
  difference: string[];
  warnings: string[];
}

export interface Applied {
  outline: Outline;
  /** The operation that was added or changed. */
  id: string;
}
