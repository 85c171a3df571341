import { setMaxListeners } from "node:events";
import { v7 as timeOrderedId } from "uuid";
import { A2AError, unavailable } from "../../protocol/errors.ts";
import type { Message, SendMessageRequest } from "../../protocol/types.ts";
import type { Caller, Owner, ReplyRecord } from "../../store/records.ts";
import type { Outcome, Receipt } from "../../store/store.ts";
import type { Environment } from "../environment.ts";
import { endingFor } from "../failures.ts";
import { isOwnedBy, taskNotFound } from "../ledger.ts";
import type { PreparedAgent } from "../prepared-agent.ts";
import type { Position } from "../reader.ts";
import type { Runner } from "../runner.ts";
import type { Draft } from "../state/draft.ts";
import { finish, type NewTask, type Start, submit } from "../state/lifecycle.ts";
import { answer } from "../state/waits.ts";
import { within } from "../timeout.ts";
import { activeExtensions, checkInputModes, checkRequiredExtensions } from "./admission.ts";
import { receiptFor } from "./receipt.ts";
import { findResumption } from "./resume.ts";
import { triage } from "./triage.ts";

/** A yes, a no or a form's data is a fit answer whatever the agent takes as its first message. */
const ANSWER_MODES = ["text/plain", "application/json"];

/** One request, apart from its parameters. */
export interface Call {
  agent: PreparedAgent;
  caller: Caller;
  /** The URIs in the `A2A-Extensions` header. */
  extensions: readonly string[];
  /** Aborts when the caller has gone. That ends the waiting, never the work. */
  signal?: () => AbortSignal;
}

/** A reply, or the place in a task's log from which the sender reads on. */
export type Accepted = { task: Position; reply?: undefined } | { reply: ReplyRecord; task?: undefined };

export function ownerOf({ agent, caller }: Call): Owner {
  return { agent: agent.id, caller };
}

export function pushNotSupported(): A2AError {
  const message = "Push notifications are not supported by this agent. Subscribe to the task, or poll it.";
  return new A2AError("PUSH_NOTIFICATION_NOT_SUPPORTED", message);
}

/** Turns a message into a stored outcome: a new task, an answered one, or a direct reply. */
export class Intake {
  readonly #env: Environment;
  readonly #runner: Runner;
  /** Messages that are not stored yet, so that a retry which overtakes one does not call `reply` a second time. */
  readonly #pending = new Map<string | symbol, Promise<Accepted>>();
  readonly #closed = new AbortController();
  #draining = false;

  constructor(env: Environment, runner: Runner) {
    this.#runner = runner;
    this.#env = env;
    setMaxListeners(0, this.#closed.signal);
  }

  async accept(call: Call, request: SendMessageRequest): Promise<Accepted> {
    if (this.#draining) throw unavailable("The server is shutting down and takes no new messages.");
    if (request.configuration?.taskPushNotificationConfig) throw pushNotSupported();
    checkRequiredExtensions(call.agent, call.extensions);
    const { message } = request;
    const deduplicates = call.agent.definition.idempotency !== false;
    const receipt = deduplicates ? receiptFor(ownerOf(call), message, this.#env.ledger.now()) : undefined;
    if (message.taskId !== undefined) return this.#answer(call, message.taskId, message, receipt);

    const key = receipt?.key ?? Symbol();
    let outcome = this.#pending.get(key);
    if (!outcome) {
      outcome = this.#begin(call, request, receipt).finally(() => this.#pending.delete(key));
      this.#pending.set(key, outcome);
    }
    return outcome;
  }

  /** Takes nothing more, and gives the replies that are under way `grace` milliseconds. */
  async drain(grace: number): Promise<void> {
    this.#draining = true;
    await within(grace, Promise.allSettled(this.#pending.values()));
    this.#closed.abort(unavailable("The server shut down before the agent had replied."));
  }

  async #answer(call: Call, id: string, message: Message, receipt: Receipt | undefined): Promise<Accepted> {
    const { agent, caller } = call;
    const task = await this.#env.ledger.apply(
      id,
      (draft) => {
        if (!isOwnedBy(draft.task, ownerOf(call))) throw taskNotFound(id);
        const modes = agent.skills.get(draft.task.skill)?.card.inputModes ?? agent.inputModes;
        checkInputModes(message, [...new Set([...ANSWER_MODES, ...modes])]);
        answer(draft, message, caller);
      },
      receipt,
    );
    if (!task) throw taskNotFound(id);
    return { task };
  }

  async #submit(draft: Draft, receipt: Receipt | undefined): Promise<Accepted> {
    const { id, seq } = draft.task;
    const outcome = await this.#runner.submit(draft, receipt);
    return outcome.task?.id === id ? { task: { id, seq } } : outcome;
  }

  async #begin(call: Call, request: SendMessageRequest, receipt: Receipt | undefined): Promise<Accepted> {
    const { ledger, log } = this.#env;
    const { agent } = call;
    // The store knows a repeat when it is written. It is looked for sooner where that spares the agent a call.
    const findEarlier = async (): Promise<Outcome | undefined> => receipt && ledger.store.outcome(receipt);
    const earlier = (agent.definition.reply || agent.definition.route) && (await findEarlier());
    if (earlier) return earlier;

    const owner = ownerOf(call);
    const resumed = agent.definition.resume ? await findResumption(ledger.store, owner, request.message) : undefined;
    const now = ledger.now();
    const id = timeOrderedId();
    const contextId = request.message.contextId ?? resumed?.contextId ?? timeOrderedId();
    const head: NewTask = {
      id,
      agent: agent.id,
      caller: call.caller,
      contextId,
      skill: resumed?.skill ?? agent.firstSkill,
      deadline: agent.timeout === undefined ? undefined : now + agent.timeout,
      partialArtifacts: agent.definition.partialArtifacts ?? "keep",
    };
    const message = { taskId: id, contextId, ...request.message };
    if (resumed) return this.#submit(submit(head, message, resumed.start, now, resumed.inherited), receipt);

    const start: Start = {
      message: { contextId, ...request.message },
      extensions: activeExtensions(agent, call.extensions),
      acceptedOutputModes: request.configuration?.acceptedOutputModes ?? [],
      metadata: request.metadata ?? {},
      origin: id,
      checked: undefined,
    };
    const verdict = await triage(this.#env, agent, head, start, this.#closed.signal);
    switch (verdict.kind) {
      case "refusal": {
        // The agent may have changed since it took this message.
        const taken = await findEarlier();
        if (taken) return taken;
        throw verdict.error;
      }
      case "reply": {
        const response: Message = { messageId: id, contextId, role: "ROLE_AGENT", parts: verdict.parts };
        return ledger.store.addReply(
          { ...owner, id, contextId, createdAt: now, request: start.message, response },
          receipt,
        );
      }
      case "task": {
        const { skill, checked } = verdict;
        return this.#submit(submit({ ...head, skill }, message, { ...start, message, checked }, now), receipt);
      }
      case "failure": {
        const draft = submit(head, message, { ...start, message }, now);
        const { state, ...details } = endingFor(verdict.error, log, { agent: agent.id, taskId: id });
        finish(draft, state, details);
        return ledger.create(draft, receipt);
      }
    }
  }
}
