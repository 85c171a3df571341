import { questionParts } from "../../protocol/questions.ts";
import { renderMessage } from "../../protocol/rendering.ts";
import { isInterrupted } from "../../protocol/states.ts";
import type { Task } from "../../protocol/types.ts";

/** `undefined` unless the task is paused. */
export function renderQuestions({ status }: Task): string | undefined {
  if (!isInterrupted(status.state)) return undefined;
  const wanted = status.state === "TASK_STATE_AUTH_REQUIRED" ? "a credential" : "an answer";
  return renderMessage(questionParts(status)).trimEnd() || `The agent waits for ${wanted}.`;
}
