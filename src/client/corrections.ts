/** Corrections: messages to a task that is working. */
import { v4 as randomId } from "uuid";
import type { AgentCard } from "../protocol/card-types.ts";
import { type Content, toParts } from "../protocol/content.ts";
import { A2AError } from "../protocol/errors.ts";
import { quote } from "../protocol/json.ts";
import { DEFAULT_LIMITS } from "../protocol/limits.ts";
import { takesCorrections } from "../protocol/steering.ts";
import type { Message } from "../protocol/types.ts";
import type { CorrectOptions } from "./options.ts";

export function isCorrection({ role, metadata }: Message): boolean {
  return role === "ROLE_USER" && metadata?.correction === true;
}

/** Another agent might take the message for an answer, so it must not be sent. */
export function checkTakesCorrections(card: AgentCard): void {
  if (takesCorrections(card)) return;
  const why = `The card of ${quote(card.name)} does not say that it takes corrections, so nothing was sent.`;
  throw new A2AError("UNSUPPORTED_OPERATION", `${why} Wait for the task, or cancel it.`);
}

export function correctionOf(
  taskId: string,
  content: Content,
  { messageId = randomId(), metadata }: Pick<CorrectOptions, "messageId" | "metadata">,
): Message {
  const parts = toParts(content, "The correction", DEFAULT_LIMITS.jsonDepth);
  return { messageId, taskId, role: "ROLE_USER", parts, metadata: { ...metadata, correction: true } };
}
