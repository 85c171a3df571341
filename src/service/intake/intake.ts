import { setMaxListeners } from "node:events";
import type { PreparedAgent } from "../../agent/prepared-agent.ts";
import { traceOf } from "../../engine/error-trace.ts";
import { endingFor } from "../../engine/failures.ts";
import type { Start } from "../../engine/records/journal.ts";
import type { Position, ReplyRecord } from "../../engine/records/task.ts";
import type { Runner } from "../../engine/runner.ts";
import { scannedMessage } from "../../engine/scan.ts";
import type { Outcome } from "../../engine/storage.ts";
import type { Transaction, Transition } from "../../engine/transaction.ts";
import { finish, type NewTask, newRecord, submit } from "../../engine/transitions/lifecycle.ts";
import { withRequesters } from "../../engine/transitions/requesters.ts";
import { directReply, mayReplyDirectly } from "../../features/direct-reply/direct-reply.ts";
import { hasUrlParts, withAttachments } from "../../features/files/attachments.ts";
import { refsTo } from "../../features/files/references.ts";
import { joinContext } from "../../features/flow-control/overlap.ts";
import { within } from "../../net/timeout.ts";
import { DELEGATION_EXTENSION } from "../../protocol/delegation.ts";
import { type A2AError, unavailable } from "../../protocol/errors.ts";
import { isObject } from "../../protocol/json.ts";
import type { Method } from "../../protocol/methods.ts";
import type { Message, SendMessageRequest } from "../../protocol/types.ts";
import { callerKey } from "../../store/keys.ts";
import { idsOf } from "../../telemetry/telemetry.ts";
import { type Call, ownerOf, relayedFromIn } from "../call.ts";
import type { ServiceEnvironment } from "../environment.ts";
import type { InlineConfig, PushConfigs } from "../push-configs.ts";
import { findRequested, type Requested } from "../resume/requests.ts";
import { beginSuccessor, storeSuccessor } from "../resume/successors.ts";
import { checkRequiredExtensions } from "./admission.ts";
import { type Arrival, detailsOf } from "./arrival.ts";
import { idempotencyRecordFor } from "./idempotency.ts";
import { limitsOf } from "./terms.ts";
import { acceptForTask } from "./to-task.ts";
import { triage } from "./triage.ts";

/** A reply, or the place in a task's log from which the sender reads on. */
type Accepted = { task: Position; reply?: undefined } | { reply: Pick<ReplyRecord, "response">; task?: undefined };

/** Turns a message into a stored outcome: a new task, an answered one, or a direct reply. */
export class Intake {
  readonly #env: ServiceEnvironment;
  readonly #runner: Runner;
  readonly #pushConfigs: PushConfigs;
  /** Messages that are not stored yet, so that a concurrent retry does not call `reply` a second time. */
  readonly #pending = new Map<string | symbol, Promise<Accepted>>();
  readonly #closed = new AbortController();
  #draining = false;

  constructor(env: ServiceEnvironment, runner: Runner, pushConfigs: PushConfigs) {
    this.#pushConfigs = pushConfigs;
    this.#runner = runner;
    this.#env = env;
    setMaxListeners(0, this.#closed.signal);
  }

  async accept(call: Call, operation: Method, sent: SendMessageRequest): Promise<Accepted> {
    if (this.#draining) throw draining();
    const request = withoutUnverified(call, sent);
    const config = request.configuration?.taskPushNotificationConfig;
    const push = config && this.#pushConfigs.inline(call, config);
    checkRequiredExtensions(call.agent, call.extensions);
    const { message } = request;
    const deduplicates = call.agent.definition.idempotency !== false && !call.tick;
    const idempotency = deduplicates
      ? idempotencyRecordFor(ownerOf(call), message, this.#env.tasks.now())
      : call.tick?.idempotency;
    const arrival = { call, operation, request, idempotency, push };
    const accepted = await (message.taskId === undefined
      ? this.#throttled(arrival)
      : acceptForTask(this.#env, arrival, message.taskId));
    if (push && accepted.task) await this.#ensurePushConfig(arrival, push, accepted.task.id);
    if (!accepted.task || message.taskId !== undefined || !mayReplyDirectly(call.agent)) return accepted;
    const blocking = operation === "SendMessage" && !request.configuration?.returnImmediately;
    // As on the official SDK, every sender waits for an executor's first event.
    const waits = { blocking: blocking || !call.agent.standIn, signal: call.signal };
    const response = await directReply(this.#env.tasks, accepted.task.id, waits);
    return response ? { reply: { response } } : accepted;
  }

  /** A repeated message stores nothing, but it may come with a new push config. */
  async #ensurePushConfig({ call, operation }: Arrival, push: InlineConfig, taskId: string): Promise<void> {
    const { tasks, access } = this.#env;
    const task = await tasks.find(taskId);
    if (!task || (await push.isStored(taskId))) return;
    await access.toPush(call, operation, task);
    await tasks.change(taskId, push.register);
  }

  /** A child in this server is not throttled, because its parent was already accepted. Nor is a tick. */
  #throttled(arrival: Arrival): Promise<Accepted> {
    const { throttle } = this.#env;
    const { caller, delegationId, tick, signal } = arrival.call;
    if (!throttle || delegationId !== undefined || tick) return this.#oneAtATime(arrival);
    return throttle.pass(
      callerKey(caller),
      () => (this.#draining ? Promise.reject(draining()) : this.#oneAtATime(arrival)),
      signal,
    );
  }

  async #oneAtATime(arrival: Arrival): Promise<Accepted> {
    const key = arrival.idempotency?.key ?? Symbol();
    // A repeat waits for the first message, and is then processed itself, because its credentials may differ.
    for (let first = this.#pending.get(key); first; first = this.#pending.get(key)) await first.catch(() => {});
    const outcome = this.#begin(arrival).finally(() => this.#pending.delete(key));
    this.#pending.set(key, outcome);
    return outcome;
  }

  /** Takes nothing more, and gives the replies that are under way `grace` milliseconds. */
  async drain(grace: number): Promise<void> {
    this.#draining = true;
    await within(grace, Promise.allSettled(this.#pending.values()));
    this.#closed.abort(unavailable("The server shut down before the agent had replied."));
  }

  #newTask(agent: PreparedAgent, head: NewTask, start: Start): Transaction {
    const tx = this.#env.tasks.begin(newRecord(head, start.message.messageId));
    submit(tx, start.message, start);
    if (mayReplyDirectly(agent)) tx.task.features.responseKind = "undecided";
    return tx;
  }

  async #submit(tx: Transaction, arrival: Arrival): Promise<Accepted> {
    const { call, operation, idempotency, push } = arrival;
    const { tasks, access } = this.#env;
    const { id, seq, finishedAt } = tx.task;
    if (push) await access.toPush(call, operation, tx.task);
    push?.register(tx);
    const outcome = await (finishedAt === undefined
      ? this.#runner.submit(tx, idempotency)
      : tasks.create(tx, idempotency));
    return outcome.task?.id === id ? { task: { id, seq } } : this.#repeated(arrival, outcome);
  }

  /** Returns a new successor of the failed task, or the existing one. */
  async #resume(arrival: Arrival, { latest, goesOn }: Requested, head: NewTask, message: Message): Promise<Accepted> {
    const { call, operation, idempotency, push } = arrival;
    const { tasks, access } = this.#env;
    let successor = latest;
    if (goesOn) {
      const how = { byOperator: call.forOperator, start: { requestOrigin: call.requestOrigin } };
      const tx = await beginSuccessor(this.#env, latest, head, message, how);
      const { seq } = tx.task;
      if (mayReplyDirectly(call.agent)) tx.task.features.responseKind = "undecided";
      if (push) await access.toPush(call, operation, tx.task);
      push?.register(tx);
      successor = await storeSuccessor(tasks, this.#runner, latest, tx);
      if (successor.id === head.id) {
        if (idempotency) await tasks.change(head.id, () => {}, idempotency);
        return { task: { id: head.id, seq } };
      }
    }
    // A child that was resumed separately is attached to its parent again.
    const adopt: Transition = ({ task }) => {
      if (head.chain?.parent && task.finishedAt === undefined)
        task.chain = withRequesters(head.chain, task.chain?.requesters);
    };
    return { task: await tasks.change(successor.id, adopt, idempotency) };
  }

  /** A repeat may name another skill than the first message did, and come with other scopes. */
  async #repeated({ call, operation }: Arrival, outcome: Outcome): Promise<Outcome> {
    await this.#env.access.toAgent(call, "send", operation, (outcome.task ?? outcome.reply).skill);
    return outcome;
  }

  async #begin(arrival: Arrival): Promise<Accepted> {
    const { tasks, store, log, access } = this.#env;
    const { call, operation, idempotency } = arrival;
    const { agent } = call;
    const admit = async (skill: string | undefined): Promise<void> => {
      await access.toAgent(call, "send", operation, skill);
      await this.#env.allowances.admit(call.caller);
    };
    // The store detects a repeat at the commit. An earlier lookup avoids calling the agent's code for it.
    const findEarlier = async (): Promise<Outcome | undefined> => {
      const outcome = idempotency && (await store.outcome(idempotency));
      if (outcome?.task) tasks.loaded(outcome.task.id, outcome.task);
      return outcome && this.#repeated(arrival, outcome);
    };
    const sent = arrival.request.message;
    const hasLinks = hasUrlParts(sent);
    const { reply: replies, route } = agent.definition;
    const earlier = (replies || route || this.#env.scan || hasLinks) && (await findEarlier());
    if (earlier) return earlier;

    const owner = ownerOf(call);
    const attached = hasLinks ? await withAttachments(this.#env.files, call, sent, store.now()) : sent;
    const request = { ...arrival.request, message: await scannedMessage(this.#env, owner, attached) };
    const requested = await findRequested(tasks, call, request.message);
    const resumed = requested?.latest;
    const now = tasks.now();
    const id = store.newId();
    const contextId = request.message.contextId ?? resumed?.contextId ?? store.newId();
    const head: NewTask = {
      id,
      agent: agent.id,
      agentVersion: agent.version,
      caller: call.caller,
      contextId,
      skill: resumed?.skill ?? agent.firstSkill,
      ...limitsOf(call, request.message, now),
      partialArtifacts: agent.definition.partialArtifacts ?? "keep",
      createdAt: now,
    };
    const message = { taskId: id, contextId, ...request.message };
    const { requestOrigin } = call;
    const start: Start = {
      message: { contextId, ...request.message },
      ...detailsOf(call, request),
      firstTaskId: id,
      requestOrigin,
      checked: undefined,
    };
    const runTriage = (): ReturnType<typeof triage> =>
      triage(this.#env, { agent, head, start, admit }, this.#closed.signal);
    if (requested) {
      const taken = await findEarlier();
      if (taken) return taken;
      await admit(head.skill);
      // A stand-in's checks apply to a resume too, because it makes work for the agent behind it.
      const verdict = requested.goesOn && agent.standIn ? await runTriage() : undefined;
      if (verdict?.kind === "refusal") throw verdict.error;
      return this.#resume(arrival, requested, head, message);
    }

    const verdict = await runTriage();
    switch (verdict.kind) {
      case "refusal": {
        // The agent may have accepted this message before its code changed.
        const taken = await findEarlier();
        if (taken) return taken;
        throw verdict.error;
      }
      case "reply": {
        const response: Message = { messageId: id, contextId, role: "ROLE_AGENT", parts: verdict.parts };
        const reply = {
          ...owner,
          id,
          contextId,
          skill: verdict.skill,
          createdAt: now,
          request: start.message,
          response,
        };
        const outcome = await tasks.createReply(reply, idempotency, refsTo(id, [start.message, response]));
        return outcome.reply?.id === id ? outcome : this.#repeated(arrival, outcome);
      }
      case "task": {
        const { skill, checked } = verdict;
        const tx = this.#newTask(agent, { ...head, skill }, { ...start, message, checked });
        joinContext(tx, agent, request.message.contextId !== undefined);
        return this.#submit(tx, arrival);
      }
      case "failure": {
        // If `route` threw, the caller has not been authorized yet.
        if (!verdict.admitted) await admit(verdict.skill);
        const tx = this.#newTask(agent, { ...head, skill: verdict.skill }, { ...start, message });
        const { state, ...details } = endingFor(verdict.error, log, idsOf(tx.task));
        if (state === "TASK_STATE_FAILED") tx.audit({ kind: "threw", trace: traceOf(verdict.error) });
        finish(tx, state, details);
        return this.#submit(tx, arrival);
      }
    }
  }
}

/** Removes an unverified `relayedFrom`, because agents and approvers read the stored message. */
function withoutUnverified(call: Call, request: SendMessageRequest): SendMessageRequest {
  const { message } = request;
  const terms = message.metadata?.[DELEGATION_EXTENSION];
  if (!isObject(terms) || terms.relayedFrom == null || relayedFromIn(call, message.metadata, "message.metadata"))
    return request;
  const { relayedFrom: _, ...rest } = terms;
  return { ...request, message: { ...message, metadata: { ...message.metadata, [DELEGATION_EXTENSION]: rest } } };
}

function draining(): A2AError {
  return unavailable("The server is shutting down and takes no new messages.");
}
