/** What a user does in a tab's conversation. It keeps the context, and the task until that ends. */

import { v4 as randomId } from "uuid";
import { correctionOf } from "../../src/client/corrections.ts";
import { stringifyExact } from "../../src/protocol/exact-json.ts";
import type { RequestOf } from "../../src/protocol/methods.ts";
import { isHeld, isInterrupted } from "../../src/protocol/states.ts";
import type { Message, Part } from "../../src/protocol/types.ts";
import { Agent } from "./agent.ts";
import { deliver } from "./corrections.ts";
import type { Draft } from "./model.ts";
import { LEFT_OUT } from "./secrets.ts";
import { Follower } from "./thread/follower.ts";
import { type Correction, newRound, type Round, taskBefore } from "./thread/round.ts";
import { changeTab, markSecret } from "./workspace.ts";

const UNSUCCESSFUL = ["TASK_STATE_FAILED", "TASK_STATE_CANCELED", "TASK_STATE_REJECTED"];

interface SayOptions {
  questionId?: string;
  /** The credentials in the message. With any, its parts are neither shown nor saved. */
  secrets?: string[];
}

export class Conversation extends Follower {
  #corrections: Promise<unknown> = Promise.resolve();
  #hasStarted = false;

  /** The open task has asked nothing. A held task may have, though its state does not say so. */
  get isWorking(): boolean {
    const status = this.openTask?.status;
    return status !== undefined && !isInterrupted(status.state) && !isHeld(status);
  }

  /**
   * The message that Retry sends: the last one if it may not have arrived, or the one that began a task that did not
   * complete. One that was saved without its secret cannot be sent again.
   */
  get retryable(): Message | undefined {
    const last = this.rounds.at(-1);
    if (!last || this.activity === "sending") return undefined;
    const { id, status } = last.fold.task ?? {};
    const first = this.rounds.find(({ fold }) => fold.task?.id === id);
    // An answer is only for the question that was shown.
    const isSameQuestion = status?.message?.messageId === taskBefore(this.rounds, last)?.status.message?.messageId;
    const isPending = last.isUnconfirmed && isSameQuestion && (!status || this.openTask);
    const canStartOver = UNSUCCESSFUL.includes(status?.state ?? "") && !first?.sent?.taskId;
    const round = isPending ? last : canStartOver ? first : undefined;
    const isWhole =
      !round?.isSecret &&
      !round?.sent?.parts.some((part) => JSON.stringify(part.text ?? part.data)?.includes(LEFT_OUT));
    return isWhole ? round?.sent : undefined;
  }

  /** Call it when the conversation is first shown. A tab of the first release has a task and no thread. */
  start(): void {
    if (this.#hasStarted || this.activity !== "idle") return;
    this.#hasStarted = true;
    const { threadId, taskId } = this.tab;
    void (!threadId && taskId ? this.open(taskId) : this.resume());
  }

  /** Resolves, when the request has ended, to whether the message is known to have arrived. */
  say(parts: Part[], { questionId, secrets = [] }: SayOptions = {}): Promise<boolean> {
    const last = this.rounds.at(-1);
    const isRepeat =
      last?.isUnconfirmed && last.sent === this.retryable && last.sent?.metadata?.questionId === questionId;
    // The same id lets the agent see that it is the same message.
    if (isRepeat && stringifyExact(last.sent?.parts) === stringifyExact(parts)) return this.#send(last);
    const before = this.openTask;
    // Without the card, the agent may take corrections. The mark keeps this from answering a question that comes first.
    const mark = this.isWorking && !this.tab.card ? { correction: true } : undefined;
    const metadata = questionId === undefined ? mark : { questionId };
    const { contextId } = this;
    const sent: Message = { messageId: randomId(), role: "ROLE_USER", parts, contextId, taskId: before?.id, metadata };
    const round = newRound({ sent, isUnconfirmed: true, isSecret: secrets.length > 0 || undefined });
    if (before) round.fold.apply({ task: before });
    for (const secret of secrets) markSecret(secret);
    this.save();
    this.transcript.add(this.tab, round);
    return this.#send(round);
  }

  async retry(): Promise<boolean> {
    const [message, last] = [this.retryable, this.rounds.at(-1)];
    if (!message || !last) return false;
    return last.isUnconfirmed && last.sent === message ? this.#send(last) : this.say(message.parts);
  }

  /** The request of a message, to edit by hand. */
  draftOf(message: Message): Draft {
    return new Agent(this.tab).draftOf(...this.#requestFor(message));
  }

  async correct(parts: Part[]): Promise<void> {
    const round = this.rounds.at(-1);
    const task = round?.fold.task;
    if (!round || !task) return;
    const message = correctionOf(task.id, parts, {});
    const correction: Correction = {
      message,
      delivery: { state: "sending" },
      artifacts: task.artifacts?.length ?? 0,
      at: Date.now(),
    };
    round.corrections.push(correction);
    await this.#deliver(round, correction);
    // Only the task's end tells whether it was read.
    if (this.activity === "stopped" && round === this.rounds.at(-1)) await this.resume();
  }

  /** Repeats a correction that was refused or not read: to its task, or as a new message if no task is open. */
  async sendAgain(round: Round, message: Message): Promise<void> {
    const known = round.corrections.find((one) => one.message.messageId === message.messageId);
    const correction: Correction = known ?? { message, delivery: { state: "stored" }, artifacts: 0, at: Date.now() };
    if (!known) round.corrections.push(correction);
    if (this.openTask) return this.#deliver(round, correction);
    correction.delivery = { state: "resent" };
    this.transcript.save([round]);
    await this.say(message.parts);
  }

  /** Starts a new thread from an existing task. */
  open(taskId: string): Promise<void> {
    this.clear();
    this.transcript.add(this.tab, newRound({ missing: taskId }));
    return this.resume();
  }

  async cancel(): Promise<void> {
    const [round, task] = [this.rounds.at(-1), this.openTask];
    if (!round || !task) return;
    const signal = this.connect("sending");
    const outcome = await this.request(round, "CancelTask", { id: task.id }, signal);
    await this.follow(signal, outcome === "ok" ? undefined : round.problem);
  }

  /** Leaves the thread, which stays in the list. */
  clear(): void {
    changeTab(this.tab.id, { threadId: undefined, contextId: undefined, taskId: undefined });
    this.connect("idle");
  }

  #requestFor(message: Message): ["SendMessage" | "SendStreamingMessage", RequestOf<"SendMessage">] {
    if (new Agent(this.tab).streams) return ["SendStreamingMessage", { message }];
    return ["SendMessage", { message, configuration: { returnImmediately: true } }];
  }

  async #send(round: Round): Promise<boolean> {
    const signal = this.connect("sending");
    Object.assign(round, { problem: undefined, unread: undefined });
    const outcome = await this.request(round, ...this.#requestFor(round.sent as Message), signal);
    // An error in the stream stays visible. A broken connection does not, as the agent may only have restarted.
    void this.follow(signal, outcome === "refused" && !round.isUnconfirmed ? round.problem : undefined);
    return !round.isUnconfirmed;
  }

  /** Corrections go in order. */
  async #deliver(round: Round, correction: Correction): Promise<void> {
    const mark = (delivery: Correction["delivery"]): void => {
      correction.delivery = delivery;
      this.transcript.save([round]);
      this.changed();
    };
    const agent = new Agent(this.tab);
    mark({ state: "sending" });
    this.#corrections = this.#corrections.then(async () => mark(await deliver(agent, correction.message)));
    await this.#corrections;
  }
}
