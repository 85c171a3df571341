/** Shows and answers the one question that a link is for. */

import { randomUUID } from "node:crypto";
import sql from "sql-template-tag";
import { type AuditRow, LEVEL } from "../../engine/records/audit.ts";
import type { TaskRecord } from "../../engine/records/task.ts";
import { isQuestion, type Question } from "../../engine/records/wait.ts";
import { scannedMessage } from "../../engine/scan.ts";
import { answer, answerableQuestions } from "../../engine/transitions/answers.ts";
import { deadlineOf } from "../../engine/transitions/open-questions.ts";
import { A2AError } from "../../protocol/errors.ts";
import type { Message, Part } from "../../protocol/types.ts";
import { parsed } from "../../store/database.ts";
import { answerSealer } from "../credentials/secrets.ts";
import type { FeatureEnvironment } from "../environment.ts";

/** How long the person waits to hear whether the code takes the answer. */
const VERDICT_WAIT_MS = 5000;

interface QuestionLink {
  taskId: string;
  questionId: string;
}

type Outcome =
  | { state: "answered"; at: number; approved?: boolean; byLink: boolean; question: Part[]; answer: Part[] }
  /** "withdrawn" also covers a task that has ended, and a question whose words a deploy has changed. */
  | { state: "timed-out" | "withdrawn"; at: number };

/** A task that is "held" for an operator takes no answer for now. */
export type LinkState = { agent: string } & (
  | { state: "open"; question: Question; deadline: number }
  | { state: "held" }
  | Outcome
);

export class LinkAnswers {
  readonly #env: FeatureEnvironment;

  constructor(env: FeatureEnvironment) {
    this.#env = env;
  }

  /** Reads the last three segments of a link. Throws unless this store made it. */
  async linkIn(path: string): Promise<QuestionLink> {
    const [taskId = "", questionId = "", secret = ""] = path.split("/").slice(-3);
    if (await this.#env.links.isValid(["question", taskId, questionId], secret)) return { taskId, questionId };
    throw new A2AError("TASK_NOT_FOUND", "This link is not valid. Check that you have all of it.");
  }

  /** It changes nothing. */
  async read({ taskId, questionId }: QuestionLink): Promise<LinkState> {
    const { tasks } = this.#env;
    const task = await tasks.find(taskId);
    if (!task) throw new A2AError("TASK_NOT_FOUND", "The task that asked this has been deleted.");
    const { agent } = task;
    const stored = storedQuestion(task, questionId);
    if (!stored || stored.answer) return { agent, ...(await this.#outcome(task, questionId)) };

    const deadline = deadlineOf(task, { id: questionId, kind: stored.kind, stored });
    if (deadline <= tasks.now()) return { agent, state: "timed-out", at: deadline };
    if (stored.settledAt !== undefined) return { agent, state: "withdrawn", at: stored.settledAt };
    const isOpen = answerableQuestions(task).some(({ id }) => id === questionId);
    return isOpen ? { agent, state: "open", question: stored, deadline } : { agent, state: "held" };
  }

  /** Resolves to whether this answer was taken, once the code has read it or after a short wait. */
  async answer({ taskId, questionId }: QuestionLink, parts: Part[]): Promise<boolean> {
    const { tasks, vault } = this.#env;
    const task = await tasks.read(taskId);
    const given: Message = { messageId: randomUUID(), role: "ROLE_USER", taskId, parts, metadata: { questionId } };
    const message = await scannedMessage(this.#env, task, given);
    const by = { tenant: task.caller.tenant, subject: "link", scopes: [], link: true as const };
    const request = { extensions: [], acceptedOutputModes: [], metadata: {} };
    try {
      await tasks.change(taskId, (tx) => answer(tx, answerSealer(vault), message, { by, request }));
    } catch (error) {
      // The question is no longer open, and `read` says why.
      if (error instanceof A2AError && ["UNSUPPORTED_OPERATION", "INVALID_PARAMS"].includes(error.code)) return false;
      throw error;
    }
    const isRead = (now: TaskRecord): boolean => now.held !== undefined || !storedQuestion(now, questionId)?.answer;
    await tasks.waitUntil(taskId, isRead, () => AbortSignal.timeout(VERDICT_WAIT_MS)).catch(() => {});
    return true;
  }

  async #outcome({ id: taskId, finishedAt = 0 }: TaskRecord, id: string): Promise<Outcome> {
    const { db } = this.#env.store;
    const query = sql`SELECT task_id AS id, body AS json FROM audit_log
      WHERE task_id = ${taskId} AND level >= ${LEVEL.outline} AND ${db.dialect.contains("body", id)} ORDER BY version`;
    let outcome: Outcome = { state: "withdrawn", at: finishedAt };
    for (const { at, entries } of await parsed<AuditRow>(db, "audit_log", query)) {
      for (const entry of entries) {
        if (entry.kind === "answered" && entry.question.id === id) {
          const { question, answer: parts, approved, by } = entry;
          outcome = {
            state: "answered",
            at,
            approved,
            byLink: by.link === true,
            question: question.parts,
            answer: parts,
          };
        } else if (entry.kind === "settled" && entry.id === id && entry.outcome !== "answered") {
          outcome = { state: entry.outcome, at: entry.end };
        }
      }
    }
    return outcome;
  }
}

function storedQuestion({ waits }: TaskRecord, id: string): Question | undefined {
  const all = waits.tagged("not a timer").map(([, wait]) => wait);
  return all.filter(isQuestion).find((question) => question.id === id);
}
