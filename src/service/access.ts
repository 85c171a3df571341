/** Who may do what: the default policy, and the user's hook in front of it. */

import { missingScopes } from "../agent/scopes.ts";
import type { TaskRecord } from "../engine/records/task.ts";
import { taskNotFound } from "../engine/records/task.ts";
import { shownQuestions } from "../engine/transitions/open-questions.ts";
import { type Caller, isSameCaller } from "../protocol/caller.ts";
import { A2AError } from "../protocol/errors.ts";
import { compact, quote } from "../protocol/json.ts";
import type { Method } from "../protocol/methods.ts";
import type { TaskState } from "../protocol/types.ts";
import type { Call } from "./call.ts";

type TaskAction = "read" | "answer" | "cancel" | "push";

/** The request that `authorize` decides on. */
export interface AccessRequest {
  /** "send" is a new message, and "answer" is a message to a task. "push" is any operation on push configs. */
  action: "send" | "list" | "card" | TaskAction;
  operation: Method;
  caller: Caller;
  /** The agent's id. */
  agent: string;
  skill?: string;
  /** The task is always in the caller's own tenant. */
  task?: { id: string; contextId: string; state: TaskState; owner: Caller };
}

/**
 * `true` applies the default policy, `"grant"` allows the request regardless of it, and anything else refuses.
 * @example ({ action, caller }) => action !== "cancel" || caller.scopes.includes("admin")
 */
export type Authorize = (request: AccessRequest) => boolean | "grant" | Promise<boolean | "grant">;

/** Throws unless the caller may go on with the task as it is now. For an answer, `scope` is that of its question. */
export type Permit = (task: TaskRecord, scope?: string) => void;

export class Access {
  readonly #hook: Authorize | undefined;

  constructor(hook?: Authorize) {
    this.#hook = hook;
  }

  /** Authorizes a request that names no task. Resolves to `true` if the hook granted it regardless of scopes. */
  async toAgent(call: Call, action: "send" | "list" | "card", operation: Method, skill?: string): Promise<boolean> {
    const verdict = await this.#ask(call, { action, operation, skill });
    if (verdict === "grant") return true;
    if (verdict !== true) throw refusedByPolicy(operation);
    if (skill !== undefined) needSkill(call, skill);
    return false;
  }

  /** Whether a send to this skill would be allowed. For listing what the caller may use. */
  async maySend(call: Call, skill: string): Promise<boolean> {
    const verdict = await this.#ask(call, { action: "send", operation: "SendMessage", skill }).catch(() => false);
    const { scopes = [] } = call.agent.skills.get(skill) ?? {};
    return verdict === "grant" || (verdict === true && missingScopes(call.caller, scopes).length === 0);
  }

  /**
   * Throws unless the caller may read the task. The returned permit checks the rest, and must run inside the
   * transaction, so that a repeated answer gets its first outcome even though its question has closed.
   */
  async toTask(call: Call, action: TaskAction, operation: Method, task: TaskRecord): Promise<Permit> {
    const { id, contextId, status, skill, caller: owner } = task;
    if (task.agent !== call.agent.id || owner.tenant !== call.caller.tenant) throw taskNotFound(id);
    const about = { id, contextId, state: status.state, owner };
    const verdict = await this.#ask(call, { action, operation, skill, task: about }).catch((error: unknown) => {
      needVisible(call, task);
      throw error;
    });
    if (verdict === "grant") return () => {};
    needVisible(call, task);
    if (verdict !== true) throw refusedByPolicy(operation);
    return (current, scope) => {
      needVisible(call, current);
      RULES[action](call, current, scope);
    };
  }

  /** Throws unless the caller may manage the task's push configs. */
  async toPush(call: Call, operation: Method, task: TaskRecord): Promise<void> {
    const permit = await this.toTask(call, "push", operation, task);
    permit(task);
  }

  async #ask({ agent, caller, tick }: Call, request: Omit<AccessRequest, "agent" | "caller">): Promise<unknown> {
    if (tick) return "grant";
    // A copy, so that the hook cannot change the caller or the task.
    return this.#hook ? this.#hook(structuredClone(compact({ ...request, agent: agent.id, caller }))) : true;
  }
}

const RULES: Record<TaskAction, (call: Call, task: TaskRecord, scope?: string) => void> = {
  read: () => {},
  push: (call, task) => needOwner(call, task, "manage its push configs"),
  cancel: (call, task) => needOwnerWithScopes(call, task, "cancel it"),
  answer(call, task, scope) {
    if (scope === undefined) needOwnerWithScopes(call, task, "answer this question");
    else needScopes(call.caller, [scope], "Answering this question");
  },
};

/** Throws `TASK_NOT_FOUND` unless the caller owns the task, or can answer or has answered one of its questions. */
function needVisible(call: Call, task: TaskRecord): void {
  const { caller } = call;
  if (shownQuestions(task).some(({ scope }) => scope !== undefined && caller.scopes.includes(scope))) return;
  if (task.deciders?.some((one) => isSameCaller(one, caller) && missingScopes(caller, one.scopes).length === 0)) return;
  if (!isSameCaller(task.caller, caller)) throw taskNotFound(task.id);
  needSkill(call, task.skill);
}

function needSkill({ agent, caller }: Call, skill: string): void {
  needScopes(caller, agent.skills.get(skill)?.scopes ?? [], `The skill ${quote(skill)}`);
}

function needOwner({ caller }: Call, task: TaskRecord, doing: string): void {
  if (!isSameCaller(task.caller, caller)) throw denied(`Only the caller who began the task may ${doing}.`);
}

function needOwnerWithScopes(call: Call, task: TaskRecord, doing: string): void {
  needOwner(call, task, doing);
  needScopes(call.caller, task.caller.scopes, `The task acts with the scopes that it began with, so to ${doing} one`);
}

export function needScopes(caller: Caller, needed: readonly string[], what: string): void {
  const missing = missingScopes(caller, needed);
  if (missing.length === 0) return;
  const named = `the scope${missing.length > 1 ? "s" : ""} ${missing.map((scope) => quote(scope)).join(", ")}`;
  throw denied(`${what} needs ${named}, which your credentials lack.`, { scope: needed.join(" ") });
}

function refusedByPolicy(operation: Method): A2AError {
  return denied(`This server's policy does not allow you this ${operation}. Ask its operator for access.`);
}

function denied(message: string, metadata?: Record<string, string>): A2AError {
  return new A2AError("PERMISSION_DENIED", message, { metadata });
}
