/** Prints the outcome once a task has ended or paused. */

import { repliesIn } from "../../client/lenient/history.ts";
import { isTransient } from "../../client/retry.ts";
import { describeCost } from "../../protocol/cost.ts";
import { factsOf } from "../../protocol/files.ts";
import { quote } from "../../protocol/json.ts";
import { mediaTypeOf } from "../../protocol/media-types.ts";
import { printableLine } from "../../protocol/printable.ts";
import { ENDINGS, outputsOf, renderMessage, replyOf } from "../../protocol/rendering.ts";
import type { Result } from "../../protocol/result.ts";
import { isTerminal } from "../../protocol/states.ts";
import { unreadMessageIds, withoutUnreadNote } from "../../protocol/steering.ts";
import { hasContent, withoutThoughts } from "../../protocol/thoughts.ts";
import type { Artifact, Part, SendMessageResponse, Task } from "../../protocol/types.ts";
import { EXIT, exitCodeOfState } from "../exit-codes.ts";
import { filesIn } from "./artifact-files.ts";
import type { Printer } from "./printer.ts";
import { renderQuestions } from "./questions.ts";
import type { Attempt, Session } from "./session.ts";

export function responseOf({ task, message }: Result): SendMessageResponse {
  return task ? { task } : { message };
}

export function describeFile(session: Session, part: Part, artifact: Artifact): string {
  const name = quote(part.filename || artifact.name || artifact.artifactId);
  if (part.url !== undefined && !session.isStored(part)) return printableLine(`Link ${name}: ${part.url}`);
  const size = factsOf(part)?.size ?? Buffer.byteLength(part.raw ?? "", "base64");
  return printableLine(`File ${name}: ${mediaTypeOf(part)}, ${size} bytes`);
}

/** Prints the result, or `document` for -o json. Details that stdout does not show go to stderr. */
export function showResult(session: Session, whole: Result, printer: Printer, document: unknown): void {
  const result = withoutNote(whole);
  const { screen, flags } = session;
  if (flags.output === "json") screen.json(document);
  if (flags.output === "text") {
    if (result.thoughts) screen.note(`Thoughts: ${result.thoughts.trim()}`);
    printer.finish(outputsOf(result));
    if (flags.save === undefined) listFiles(session, result);
  }
  const statusText = renderMessage(withoutThoughts(result.task?.status.message ?? { parts: [] }).parts).trimEnd();
  const ending = ENDINGS[result.state];
  if (ending) screen.note(`The task ${printableLine(result.id)} ${ending}${statusText ? `: ${statusText}` : "."}`);
  else if (
    result.state === "completed" &&
    statusText &&
    statusText !== result.text.trimEnd() &&
    (result.message || !replyOf(result))
  )
    screen.note(statusText);
  noteIfEmpty(session, result);
  const status = whole.task?.status;
  if (status && unreadMessageIds(status).length > 0) screen.note(renderMessage(status.message?.parts.slice(-1) ?? []));
  if (result.task && flags.output === "text") showCost(session, result.task);
}

/** Otherwise an agent that gave its answer only as progress, which a poll misses, would end in silence. */
export function noteIfEmpty({ screen, flags }: Session, result: Result): void {
  if (flags.output !== "text" || result.state !== "completed" || outputsOf(result).some(hasContent)) return;
  screen.note(`The task ${printableLine(result.id)} completed, but the agent gave no text, data or file.`);
  // The client may be wrong about what is a question, so the reader gets the words.
  const last = repliesIn(result.task?.history ?? []).findLast(hasContent);
  if (last) screen.note(`The agent's last message was taken for a question: ${renderMessage(last.parts)}`);
}

/** The note about unread corrections is for stderr. It must not end up in the output, or in a saved file. */
function withoutNote(result: Result): Result {
  return result.task ? { ...result, task: withoutUnreadNote(result.task) } : result;
}

function showCost({ screen }: Session, task: Task): void {
  const cost = describeCost(task);
  if (cost) screen.note(`${isTerminal(task.status.state) ? "Cost" : "Cost so far"}: ${cost}`);
}

function listFiles(session: Session, result: Result): void {
  const { screen, advice } = session;
  const files = outputsOf(result).flatMap((artifact) =>
    filesIn(artifact.parts)
      .filter(({ raw, url }) => (raw ?? url) !== undefined)
      .map((part) => ({ part, artifact })),
  );
  for (const { part, artifact } of files) screen.note(describeFile(session, part, artifact));
  if (files.every(({ part }) => part.raw === undefined && !session.isStored(part))) return;
  screen.note(
    ...(result.task ? advice.save(result.id) : ["To keep the files of a reply, use errand send --save <dir>."]),
  );
}

/** Creates the --save folder first, so that no work is done for a result that cannot be saved. */
export async function prepareToSave({ flags }: Session): Promise<void> {
  if (flags.save !== undefined) await (await import("./save.ts")).makeFolder(flags.save);
}

export async function saveIfAsked(session: Session, attempt: Attempt, result: Result): Promise<void> {
  const { flags, screen, advice } = session;
  if (flags.save === undefined) return;
  const { saveArtifact } = await import("./save.ts");
  const dir = flags.save;
  const { signal } = attempt;
  const taskId = result.task?.id;
  const downloader = { client: await session.connect(signal), taskId, screen, signal };
  attempt.advise = (error) =>
    taskId !== undefined && (signal.aborted || isTransient(error)) ? advice.resumeSave(taskId, dir) : [];
  const numbers = new Map<string, number>();
  for (const artifact of outputsOf(withoutNote(result))) {
    for await (const path of saveArtifact(dir, artifact, numbers, downloader)) screen.note(`Saved ${path}`);
    const links = artifact.parts.filter((part) => part.url !== undefined && !session.isStored(part));
    screen.note(...links.map((part) => describeFile(session, part, artifact)));
  }
}

/** The last step of `send` and `task watch`. Resolves to the exit code. */
export async function conclude(
  session: Session,
  attempt: Attempt,
  result: Result,
  printer: Printer,
  document: unknown,
): Promise<number> {
  showResult(session, result, printer, document);
  await saveIfAsked(session, attempt, result);
  const question = result.task && renderQuestions(result.task);
  if (result.task && question !== undefined) session.screen.note(question, "", ...session.advice.answer(result.task));
  if (result.task && question === undefined && !isTerminal(result.task.status.state)) {
    const problem = `error: The agent's last word was a Message, and its task is still ${result.state}.`;
    session.screen.note(problem, ...session.advice.watch(result.id));
    return EXIT.error;
  }
  return exitCodeOfState(result.state);
}
