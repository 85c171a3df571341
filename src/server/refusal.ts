/**
 * The runtime makes a failed task of whatever `reply` throws. An adapter that stands for a plain request and response
 * promises no tasks, so it throws a refusal, and its caller gets the protocol's own error in place of that task.
 */
import { A2AError, type A2AErrorCode, ErrandError, unavailable } from "../protocol/errors.ts";
import type { Task } from "../protocol/types.ts";
import type { EventStream } from "../runtime/reader.ts";

const PREFIX = "REFUSED_AS_";

/** For an agent that has no `run`, and `idempotency: false`, or a retry would only be refused again. */
export function refusal({ code, message, cause }: A2AError): ErrandError {
  return new ErrandError(PREFIX + code, message, { cause });
}

export function throwIfRefused(task: Task | undefined): void {
  const { metadata, parts } = task?.status.message ?? {};
  if (typeof metadata?.code !== "string" || !metadata.code.startsWith(PREFIX)) return;
  const code = metadata.code.slice(PREFIX.length) as A2AErrorCode;
  const why = parts?.[0]?.text ?? "";
  throw code === "UNAVAILABLE" ? unavailable(why) : new A2AError(code, why);
}

/** Reads the first page ahead, so that a refusal comes before the stream opens, with its own HTTP status. */
export async function unlessRefused(events: EventStream): Promise<EventStream> {
  const first = await events();
  throwIfRefused(first[0]?.update.task);
  return async () => (first.length > 0 ? first.splice(0) : events());
}
