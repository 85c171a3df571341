/**
 * Converts a task or a reply to a tool result. Some hosts show the model only `content`, and others only
 * `structuredContent`.
 */
import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/server";
import { describeCost } from "../../../protocol/cost.ts";
import { compact, quote } from "../../../protocol/json.ts";
import { ENDINGS, outputsOf, renderMessage } from "../../../protocol/rendering.ts";
import type { Result } from "../../../protocol/result.ts";
import { isInterrupted, isTerminal } from "../../../protocol/states.ts";
import { type Answerer, answererOf, howPersonAnswers } from "./answerers.ts";
import { blocksOf } from "./blocks.ts";
import { type OpenQuestion, openQuestions, questionText, truncate } from "./forms.ts";
import type { Host } from "./host.ts";
import { ANSWER, CANCEL, CHECK } from "./names.ts";

/** The official client disconnects at a message of 10 MiB, and a result holds its text and data twice. */
const MAX_BYTES = 4 * 1024 * 1024;
/** In characters. A status is added on top of `MAX_BYTES`, up to three times. */
const MAX_STATUS_LENGTH = 50_000;

export function toolResult(result: Result, host: Host, allowModelApprovals = false, notice?: string): CallToolResult {
  const { task, state, contextId } = result;
  // Leave out a working task's partial artifacts, which would be repeated with every check.
  const isWorking = task && !result.message && !isTerminal(task.status.state) && !isInterrupted(task.status.state);
  const blocks = isWorking ? [] : outputsOf(result).flatMap((artifact) => blocksOf(artifact, host.revision));
  const { kept, omitted } = fitting(blocks);
  const questions = task ? openQuestions(task) : [];
  const cost = task && describeCost(task);
  const summary = [
    notice,
    headline(result, questions),
    ...questions.flatMap((question) => [
      howToAnswer(result.id, question, answererOf(question, host, allowModelApprovals)),
      whoMayAnswer(question),
    ]),
    omitted > 0 && omission(result, omitted),
    cost && `Cost: ${cost}.`,
    contextId && (state === "completed" || !task) && `To follow up, pass the contextId ${JSON.stringify(contextId)}.`,
  ]
    .filter(Boolean)
    .join("\n");
  const carried = !isWorking && fits([result.text, result.data]);
  return {
    content: [...kept, { type: "text", text: summary }],
    structuredContent: compact({
      state,
      taskId: task?.id,
      contextId: contextId || undefined,
      text: (carried && result.text) || undefined,
      data: carried ? result.data : undefined,
      questions: questions.length > 0 ? questions.map(describeQuestion) : undefined,
      summary,
    }),
    isError: state in ENDINGS,
  };
}

function sizeOf(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}

function fits(value: unknown): boolean {
  return sizeOf(value) <= MAX_BYTES;
}

function fitting(blocks: ContentBlock[]): { kept: ContentBlock[]; omitted: number } {
  let bytesLeft = MAX_BYTES;
  const kept = blocks.filter((block) => {
    const size = sizeOf(block);
    if (size > bytesLeft) return false;
    bytesLeft -= size;
    return true;
  });
  return { kept, omitted: blocks.length - kept.length };
}

function omission({ task }: Result, count: number): string {
  const fix = task ? ` The user can get all of it with: errand task get <agent> ${task.id} --save <dir>` : "";
  return `${count === 1 ? "One part was" : `${count} parts were`} left out, as a result holds at most 4 MiB.${fix}`;
}

function headline({ task, id, state, text }: Result, questions: OpenQuestion[]): string {
  if (!task) return "The agent replied at once.";
  const name = `The task ${quote(id)}`;
  if (questions.length > 0) return `${name} waits.`;
  const statusText = renderMessage(task.status.message?.parts ?? []).trim();
  const tail = statusText && statusText !== text.trim() ? `: ${truncate(statusText, MAX_STATUS_LENGTH)}` : ".";
  if (isTerminal(task.status.state)) return `${name} ${ENDINGS[state] ?? "is completed"}${tail}`;
  const next = `Call ${CHECK} with ${JSON.stringify({ taskId: id })} to wait for it, or ${CANCEL} to stop it.`;
  return `${name} is still ${state}${tail}\n${next}`;
}

function howToAnswer(taskId: string, question: OpenQuestion, answerer: Answerer): string {
  const { id: questionId, asker = "It", kind, schema, deadline, link, wantsCredential } = question;
  const call = `${ANSWER} with ${JSON.stringify({ taskId, questionId })}`;
  const asks = `${asker} asks${deadline ? `, until ${deadline}` : ""}: ${truncate(questionText(question), MAX_STATUS_LENGTH)}`;
  if (wantsCredential) {
    const where = link ? `at ${link}` : "as the agent describes";
    const decline = link ? ` To decline, call ${call} and the message "no".` : "";
    return `${asks}\nThe user must give the credential themselves, ${where}, and never in this conversation. Then call ${CHECK} with ${JSON.stringify({ taskId })}.${decline}`;
  }
  if (answerer !== "model") {
    const only = `Only the user can ${kind === "approve" ? "approve" : "answer"}`;
    const way =
      answerer === "form"
        ? `${only}, in a form. Call ${call} and the message "yes" to show it to them. If no form appears, there is another way.`
        : `${only}, and this host cannot ask them.`;
    const refuse = kind === "approve" ? ` To refuse, call ${call} and the message "no".` : "";
    const next = `Then call ${CHECK} with ${JSON.stringify({ taskId })}.${refuse}`;
    return `${asks}\n${way} ${howPersonAnswers(taskId, question)} ${next}`;
  }
  if (kind === "approve") return `${asks}\nAsk the user, then call ${call} and the message "yes" or "no".`;
  return `${asks}\nCall ${call} and ${schema ? `data that fits this schema: ${JSON.stringify(schema)}` : "the answer as the message."}`;
}

function whoMayAnswer({ scope }: OpenQuestion): string | undefined {
  const otherwise =
    "If the user's answer does not count, tell them that the task waits for someone else, and do not ask again.";
  return scope && `An answer needs the scope ${quote(scope)}. ${otherwise}`;
}

function describeQuestion(question: OpenQuestion): object {
  const { id: questionId, kind, asker, schema, deadline, link: url } = question;
  return compact({
    questionId,
    kind,
    asker,
    text: truncate(questionText(question), MAX_STATUS_LENGTH),
    schema,
    deadline,
    url,
  });
}
