/** One tool call. It follows a task and shows its questions to the person, until there is a result to return. */
import { type CallToolResult, type InputRequiredResult, isInputRequiredResult } from "@modelcontextprotocol/server";
import type { Client } from "../../../client/client.ts";
import type { Following } from "../../../client/following/following.ts";
import type { SendOptions } from "../../../client/options.ts";
import type { AgentCard } from "../../../protocol/card-types.ts";
import type { Content, PartInit } from "../../../protocol/content.ts";
import { ErrandError, invalidOptions } from "../../../protocol/errors.ts";
import { quote } from "../../../protocol/json.ts";
import { declines } from "../../../protocol/questions.ts";
import { type Result, resultOfTask } from "../../../protocol/result.ts";
import { isTerminal } from "../../../protocol/states.ts";
import type { Task } from "../../../protocol/types.ts";
import { answererOf, HOW_TO_ALLOW, howPersonAnswers } from "./answerers.ts";
import { type Followed, follow } from "./follow.ts";
import { answerOf, elicitationOf, type OpenQuestion, openQuestions } from "./forms.ts";
import type { CallState, Host, Reply } from "./host.ts";
import { CHECK } from "./names.ts";
import { toolResult } from "./results.ts";

export interface BridgeSettings {
  client: Client;
  card: AgentCard;
  /** How many milliseconds a call follows its task, including the time spent in forms. */
  wait: number;
  poll?: boolean;
  /** Lets the model answer a question meant for a person, if the host cannot show a form for it. */
  allowModelApprovals?: boolean;
  /** What to try after a 401. */
  authAdvice: readonly string[];
  note(line: string): void;
}

export type Outcome = CallToolResult | InputRequiredResult;

/** The official client gives up on a call after ten forms. */
const MAX_FORMS = 8;

export class ToolCall {
  readonly #settings: BridgeSettings;
  readonly #client: Client;
  readonly #host: Host;
  readonly #began = performance.now();
  #following: Following | undefined;
  #taskId: string | undefined;
  /** The key of the question that was last shown or answered. */
  #handled: string | undefined;
  /** The last question that the person answered in a form. */
  #answered: OpenQuestion | undefined;
  /** A notice for the next reader: the person in the next form, or else the model in the result. */
  #notice: string | undefined;

  constructor(settings: BridgeSettings, host: Host) {
    this.#settings = settings;
    this.#client = settings.client;
    this.#host = host;
  }

  send(parts: PartInit[], options: Pick<SendOptions, "skill" | "contextId">): Promise<Outcome> {
    const { poll } = this.#settings;
    return this.#run(() => this.#follow(this.#client.stream(parts, { ...options, poll })), true);
  }

  /** Canceling this call does not cancel the task. */
  check(taskId: string): Promise<Outcome> {
    return this.#run(() => this.#watch(taskId), false);
  }

  answer(taskId: string, parts: PartInit[], questionId: string | undefined): Promise<Outcome> {
    return this.#run(async () => {
      this.#taskId = taskId;
      const task = await this.#client.getTask({ id: taskId, historyLength: 0 }, { signal: this.#host.signal });
      // Send the answer only to the question that is checked here, even if the task asks another by the time it
      // arrives.
      const question = openQuestions(task).find(({ id }) => questionId === undefined || id === questionId);
      if (!question) throw notSent("the task does not ask that question now.");
      this.#handled = question.key;
      // Only approvals and credential requests can be declined. To a question such as "Hold the payment?", "no" is an
      // ordinary answer.
      const canBeDeclined = question.kind === "approve" || question.wantsCredential;
      if (canBeDeclined && parts.every(declines)) return this.#answer(taskId, parts, question.id);
      // The message may be the credential itself, so it must not leave this process.
      if (question.link) {
        const fix = `The user gives it at ${question.link}. To decline, send the message "no".`;
        throw notSent(`the task waits for a credential. ${fix}`);
      }
      const answerer = answererOf(question, this.#host, this.#settings.allowModelApprovals);
      // Only the person may answer, so show them the question as if it were new.
      if (answerer === "form") return { result: resultOfTask(task), unchanged: false };
      if (answerer === "elsewhere") {
        const why = "only a person may give that answer, and this host cannot ask them for it.";
        throw notSent([why, howPersonAnswers(taskId, question), HOW_TO_ALLOW].join("\n"));
      }
      return this.#answer(taskId, parts, question.id);
    }, true);
  }

  async cancel(taskId: string, reason: string | undefined): Promise<Outcome> {
    try {
      const task = await this.#client.cancelTask({ id: taskId, ...(reason && { metadata: { reason } }) });
      return { ...this.#present(resultOfTask(task)), isError: false };
    } catch (error) {
      return this.#failure(error);
    }
  }

  async #run(begin: () => Promise<Followed>, cancelsOnAbort: boolean): Promise<Outcome> {
    try {
      return await this.#host.keepAlive(this.#converse(begin));
    } catch (error) {
      return this.#failure(error);
    } finally {
      if (this.#host.signal.aborted) await this.#onAborted(cancelsOnAbort && this.#host.canceled);
    }
  }

  async #converse(begin: () => Promise<Followed>): Promise<Outcome> {
    const host = this.#host;
    let { reply } = host;
    this.#taskId = reply?.to.taskId;
    for (;;) {
      host.signal.throwIfAborted();
      const { result, unchanged } = await (reply ? this.#sendReply(reply) : begin());
      const { task } = result;
      const { round = 0, shown = 0 } = reply?.to ?? {};
      const questions = task ? openQuestions(task) : [];
      const question = questions.find(({ key }) => key === this.#handled) ?? questions[0];
      const again = unchanged && question?.key === this.#handled;
      // If a question with a scope comes back after its answer, it needs another person.
      const { name, scope } = this.#answered ?? {};
      const forAnother = scope !== undefined && question?.scope === scope && question.name === name;
      if (!task || !question || again || forAnother || round >= MAX_FORMS) return this.#present(result);
      const elicitation = elicitationOf(this.#settings.card.name, task, question, shown);
      if (!elicitation || !host.can(elicitation.mode ?? "form")) return this.#present(result);

      host.signal.throwIfAborted();
      const to: CallState = {
        taskId: task.id,
        question: question.key,
        round: round + 1,
        shown: task.artifacts?.length ?? 0,
      };
      const message = [this.#notice, elicitation.message].filter(Boolean).join("\n\n");
      this.#notice = undefined;
      const outcome = await host.elicit({ ...elicitation, message }, to);
      if (isInputRequiredResult(outcome)) return outcome;
      reply = outcome as Reply;
    }
  }

  /** Sends the person's reply to the task, if the task still asks the same question. */
  async #sendReply(reply: Reply): Promise<Followed> {
    const { taskId, question: asked } = reply.to;
    this.#handled = asked;
    const filledIn = reply.content !== undefined;
    // Wait for the task first, because it hides its questions while another of its branches is running.
    const { result } = await this.#watch(taskId).catch((error: unknown) => {
      if (filledIn) this.#notice = "The user's answer was not sent.";
      throw error;
    });
    const question = result.task && openQuestions(result.task).find(({ key }) => key === asked);
    if (!question) {
      if (filledIn) this.#notice = "The last answer was not sent, as the task had left its question meanwhile.";
      return { result, unchanged: false };
    }
    if (question.wantsCredential && reply.action === "accept") return this.#watch(taskId, question);
    const answer = answerOf(question, reply);
    if (answer !== undefined) {
      if (!this.#host.can("form")) throw notSent("this host shows no forms, so no person can have filled one in.");
      this.#answered = question;
      return this.#answer(taskId, answer, question.id).catch((error: unknown) => {
        if (question.scope === undefined || !(error instanceof ErrandError && error.code === "PERMISSION_DENIED"))
          throw error;
        this.#notice = `The user's answer was refused. ${error.message}`;
        return { result, unchanged: true };
      });
    }
    this.#notice = "The question was put to the user, who gave no answer.";
    return { result, unchanged: true };
  }

  /** With `awaited`, keeps following through that pause, while the credential reaches the agent in another way. */
  #watch(taskId: string, awaited?: OpenQuestion): Promise<Followed> {
    const onAuth = ({ task }: { task: Task }): void => {
      if (!openQuestions(task).some(({ key }) => key === awaited?.key)) following.stop();
    };
    const following = this.#client.follow(taskId, { poll: this.#settings.poll, onAuth: awaited && onAuth });
    return this.#follow(following);
  }

  #answer(taskId: string, content: Content, questionId: string | undefined): Promise<Followed> {
    const metadata = questionId === undefined ? undefined : { questionId };
    return this.#follow(this.#client.stream(content, { taskId, metadata, poll: this.#settings.poll }), true);
  }

  async #follow(following: Following, answers = false): Promise<Followed> {
    this.#following = following;
    const left = Math.max(0, Math.round(this.#settings.wait - (performance.now() - this.#began)));
    try {
      return await follow(following, this.#host, left, answers);
    } finally {
      this.#taskId = following.taskId;
    }
  }

  /** Handles an aborted call. Nobody reads its result, so the task's outcome is reported on stderr. */
  async #onAborted(cancels: boolean): Promise<void> {
    const id = this.#taskId;
    const task = this.#following?.task;
    if (id === undefined || (task && isTerminal(task.status.state))) return;
    const { note } = this.#settings;
    if (!cancels) return note(`The task ${id} goes on.`);
    await this.#client.cancelTask({ id, metadata: { reason: "The MCP host canceled the call." } }).then(
      () => note(`Canceled the task ${id}.`),
      (error: Error) => note(`The task ${id} was not canceled: ${error.message}`),
    );
  }

  #present(result: Result): CallToolResult {
    return toolResult(result, this.#host, this.#settings.allowModelApprovals, this.#notice);
  }

  #failure(error: unknown): CallToolResult {
    if (!(error instanceof ErrandError)) throw error;
    const lines = this.#notice ? [this.#notice, error.message] : [error.message];
    if (this.#taskId !== undefined && error.code !== "TASK_NOT_FOUND")
      lines.push(`To see where the task stands, call ${CHECK} with the taskId ${quote(this.#taskId)}.`);
    if (error.code === "UNAUTHENTICATED")
      lines.push("The user must change how the host starts this MCP server.", ...this.#settings.authAdvice);
    return { content: [{ type: "text", text: lines.join("\n") }], isError: true };
  }
}

function notSent(why: string): ErrandError {
  return invalidOptions(`That was not sent, as ${why}`);
}
