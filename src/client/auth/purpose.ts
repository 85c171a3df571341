/** What a request is for, which decides its OAuth scopes. */
import type { Method, RequestOf } from "../../protocol/methods.ts";
import { questionsOf } from "../../protocol/questions.ts";
import type { Message, SendMessageRequest, Task } from "../../protocol/types.ts";
import { ConnectionError } from "../errors.ts";
import { isTransient, mayHaveArrived } from "../retry.ts";

/** A request that sends no message has neither field. */
export interface Purpose {
  /** For a new message: the skill that it names, or "" for none. */
  skill?: string;
  /** For a message to a task: reads the task, and gives the scope that its question demands, if any. */
  readQuestionScope?: () => Promise<string | undefined>;
}

export function purposeOf<M extends Method>(
  method: M,
  request: RequestOf<M>,
  getTask: (request: RequestOf<"GetTask">) => Promise<Task>,
): Purpose {
  if (method !== "SendMessage" && method !== "SendStreamingMessage") return {};
  const { message, tenant } = request as SendMessageRequest;
  const { taskId: id, metadata } = message;
  if (!id) return { skill: typeof metadata?.skillId === "string" ? metadata.skillId : "" };
  return {
    readQuestionScope: () =>
      getTask({ id, tenant }).then(
        (task) => scopeOfQuestion(task, message),
        (error: unknown) => {
          if (!isTransient(error) || !mayHaveArrived(error)) throw error;
          // Only the GetTask may have arrived, so the answer is safe to retry.
          throw new ConnectionError((error as Error).message, { mayHaveArrived: false, cause: error });
        },
      ),
  };
}

/**
 * The scope of the question that a message answers. A working task also accepts an answer to a question that is only in
 * its history.
 */
function scopeOfQuestion({ status, history = [] }: Task, { metadata }: Message): string | undefined {
  if (metadata?.correction === true) return undefined;
  const shown = questionsOf(status);
  const earlier = history
    .filter(({ role }) => role === "ROLE_AGENT")
    .flatMap((message) => questionsOf({ ...status, message }));
  const named = metadata?.questionId;
  return (named === undefined ? shown[0] : [...shown, ...earlier].find(({ id }) => id === named))?.scope;
}
