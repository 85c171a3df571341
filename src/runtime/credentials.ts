/** The way in for a credential that `task.requireAuth` waits for. It goes to the vault, and nowhere else. */
import { hash } from "node:crypto";
import { A2AError, invalidParams } from "../protocol/errors.ts";
import { quote } from "../protocol/json.ts";
import type { Part } from "../protocol/types.ts";
import type { Question, TaskRecord } from "../store/records.ts";
import type { Environment } from "./environment.ts";
import { taskNotFound } from "./ledger.ts";
import { wake } from "./state/waits.ts";

export const CREDENTIALS_PATH = "/credentials";
export const LONGEST_CREDENTIAL = 64 * 1024;

/** Which of a task's requests is meant: the one with this token in its URL, the one of this name, or the oldest. */
type Which = { token: string; name?: undefined } | { name?: string; token?: undefined };

export class Credentials {
  readonly #env: Environment;

  constructor(env: Environment) {
    this.#env = env;
  }

  /** What the link with this token asks for, while it does. */
  async wanted(taskId: string, token: string): Promise<{ agent: string; parts: Part[] } | undefined> {
    const task = await this.#env.ledger.store.task(taskId);
    const question = task && findRequest(task, { token }, this.#env.ledger.now());
    return question && { agent: task.agent, parts: question.parts };
  }

  async provide(taskId: string, credential: unknown, which: Which): Promise<void> {
    const { ledger, vault } = this.#env;
    if (typeof credential !== "string" || credential === "" || Buffer.byteLength(credential) > LONGEST_CREDENTIAL) {
      throw invalidParams({ field: "credential", description: `must be a string of 1 to ${LONGEST_CREDENTIAL} bytes` });
    }
    const task = await ledger.apply(taskId, (draft) => {
      const question = findRequest(draft.task, which, draft.now);
      if (!question) throw which.token === undefined ? notWaiting(taskId, which.name) : linkGone();
      Object.assign(question, { provided: true, settledAt: draft.now });
      draft.task.credentials = [...(draft.task.credentials ?? []), question.id];
      draft.secrets.set(question.id, vault.seal(taskId, question.id, credential));
      wake(draft);
    });
    if (!task) throw which.token === undefined ? taskNotFound(taskId) : linkGone();
  }
}

export function linkGone(): A2AError {
  return new A2AError(
    "TASK_NOT_FOUND",
    "This link has been used or has expired. Read the task to see what it needs now.",
  );
}

function notWaiting(taskId: string, name: string | undefined): A2AError {
  const message = `The task is not waiting for ${name === undefined ? "a credential" : `the credential ${quote(name)}`}.`;
  return new A2AError("UNSUPPORTED_OPERATION", message, { metadata: { taskId } });
}

function findRequest(
  { waits, deadline = Infinity }: TaskRecord,
  { token, name }: Which,
  now: number,
): Question | undefined {
  return Object.values(waits).find((wait): wait is Question => {
    if (wait.kind !== "auth" || wait.url === undefined || wait.settledAt !== undefined) return false;
    if (Math.min(deadline, (wait.shownAt ?? Infinity) + wait.timeout) <= now) return false;
    if (token === undefined) return name === undefined || name === wait.name;
    // Compared as hashes, so that the time taken tells nothing of the token.
    return hash("sha256", token) === hash("sha256", wait.url.split("/").at(-1) ?? "");
  });
}
