/** Accepts the credential that `task.requireAuth` waits for. It is stored only in the vault. */

import { hash } from "node:crypto";
import type { TaskRecord } from "../../engine/records/task.ts";
import type { Question } from "../../engine/records/wait.ts";
import { wake } from "../../engine/transitions/waits.ts";
import { A2AError, invalidParams } from "../../protocol/errors.ts";
import { quote } from "../../protocol/json.ts";
import type { Part } from "../../protocol/types.ts";
import type { FeatureEnvironment } from "../environment.ts";
import { keepCredential } from "./secrets.ts";

export const CREDENTIALS_PATH = "/credentials";
export const MAX_CREDENTIAL_BYTES = 64 * 1024;

/** How many of a task's used links are remembered. */
const MAX_USED_LINKS = 8;

declare module "../../engine/records/task.ts" {
  interface FeatureState {
    /** The digests of the tokens of links that have delivered a credential. */
    usedLinks?: readonly string[];
  }
}

/** Selects one of a task's credential requests: by the token in its URL, by its name, or else the oldest. */
type Which = { token: string; name?: undefined } | { name?: string; token?: undefined };

export class Credentials {
  readonly #env: FeatureEnvironment;

  constructor(env: FeatureEnvironment) {
    this.#env = env;
  }

  /** The request that this link is for, if it is still open. */
  async wanted(taskId: string, token: string): Promise<{ agent: string; parts: Part[] } | undefined> {
    const task = await this.#env.store.task(taskId);
    const question = task && findRequest(task, { token }, this.#env.tasks.now());
    return question && { agent: task.agent, parts: question.parts };
  }

  /** Whether a credential has come through this link. */
  async wasUsed(taskId: string, token: string): Promise<boolean> {
    const task = await this.#env.store.task(taskId);
    return task?.features.usedLinks?.includes(hash("sha256", token)) ?? false;
  }

  async provide(taskId: string, credential: unknown, which: Which): Promise<void> {
    const { tasks, vault } = this.#env;
    if (typeof credential !== "string" || credential === "" || Buffer.byteLength(credential) > MAX_CREDENTIAL_BYTES) {
      throw invalidParams({
        field: "credential",
        description: `must be a string of 1 to ${MAX_CREDENTIAL_BYTES} bytes`,
      });
    }
    const stored = tasks.change(taskId, (tx) => {
      const question = findRequest(tx.task, which, tx.now);
      if (!question) throw which.token === undefined ? notWaiting(taskId, which.name) : linkGone();
      Object.assign(question, { provided: true, settledAt: tx.now });
      keepCredential(tx, vault, question.id, credential);
      if (which.token !== undefined) {
        const { features } = tx.task;
        features.usedLinks = [...(features.usedLinks ?? []), hash("sha256", which.token)].slice(-MAX_USED_LINKS);
      }
      wake(tx);
    });
    await stored.catch((error: unknown) => {
      throw which.token !== undefined && error instanceof A2AError && error.code === "TASK_NOT_FOUND"
        ? linkGone()
        : error;
    });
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
  return waits
    .tagged("open question")
    .map(([, wait]) => wait)
    .find((wait): wait is Question => {
      if (wait.kind !== "auth" || wait.url === undefined) return false;
      if (Math.min(deadline, (wait.shownAt ?? Infinity) + wait.timeout) <= now) return false;
      if (token === undefined) return name === undefined || name === wait.name;
      // Compares hashes, so that timing reveals nothing about the token.
      return hash("sha256", token) === hash("sha256", wait.url.split("/").at(-1) ?? "");
    });
}
