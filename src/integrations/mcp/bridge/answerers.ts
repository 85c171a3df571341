/** Who may answer a question through the bridge: the model, or only a person. */
import { fitsForm, type OpenQuestion } from "./forms.ts";
import type { Host } from "./host.ts";

/** "form": the person answers in the host's form. "elsewhere": the person answers outside this host. */
export type Answerer = "model" | "form" | "elsewhere";

export function answererOf(question: OpenQuestion, host: Host, allowModelApprovals = false): Answerer {
  // A question with a scope needs a person too, whatever its kind.
  if (question.kind !== "approve" && question.scope === undefined) return "model";
  if (host.can("form") && fitsForm(question)) return "form";
  return allowModelApprovals ? "model" : "elsewhere";
}

/** Instructions for the user, which the model passes on. */
export function howPersonAnswers(taskId: string, { id, kind, schema }: OpenQuestion): string {
  const answer = kind === "approve" ? "yes" : schema ? "--data '<JSON>'" : "'<answer>'";
  const flags = [`--task-id ${shellSafeId(taskId)}`, ...(id === undefined ? [] : [`--question-id ${shellSafeId(id)}`])];
  return (
    `The user can answer in a terminal of their own, with the agent's address and their credentials: errand send <agent> ${flags.join(" ")} ${answer}\n` +
    "Show them the question and that command, and do not run it yourself."
  );
}

export const HOW_TO_ALLOW =
  "To let a model give such answers, the user adds --allow-model-approvals to errand mcp, or sets allowModelApprovals in serveMcp.";

/** Replaces an id that is unsafe in a shell: the agent chooses its ids, and a person pastes the command. */
function shellSafeId(id: string): string {
  return /^\w[\w.:-]*$/.test(id) ? id : "<id>";
}
