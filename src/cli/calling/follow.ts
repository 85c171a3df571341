import type { Following } from "../../client/following/following.ts";
import { ErrandError } from "../../protocol/errors.ts";
import { printableLine } from "../../protocol/printable.ts";
import { describeStatus, renderMessage } from "../../protocol/rendering.ts";
import type { Result } from "../../protocol/result.ts";
import { isHeld, isInterrupted, isTerminal } from "../../protocol/states.ts";
import { statusOf } from "../../protocol/stream-order.ts";
import type { WatchFlags } from "./flags.ts";
import type { Printer } from "./printer.ts";
import type { Attempt, Session } from "./session.ts";

/**
 * Prints a task's events as the output format requires, and resolves when the task ends or pauses. Throws if the task
 * is held. `answerId` is the id of an answer to the task, which is sent after the first event.
 */
export async function follow(
  session: Session,
  attempt: Attempt,
  following: Following,
  printer: Printer,
  answerId?: string,
): Promise<Result> {
  const { screen, advice } = session;
  const { output, stream, untilEnd }: WatchFlags = session.flags;
  const live = output === "text" && (stream || screen.isTerminal);
  let progress = "waiting";

  const adviseOtherwise = attempt.advise;
  attempt.advise = (error) => {
    const { task, taskId } = following;
    if (task && error.code === "HELD") return advice.waitForOperator(task.id);
    if (task) return isTerminal(task.status.state) ? [] : advice.resume(task.id, untilEnd);
    return taskId !== undefined && attempt.signal.aborted
      ? advice.resume(taskId, untilEnd)
      : (adviseOtherwise?.(error) ?? []);
  };

  for await (const event of following) {
    if (output === "jsonl") screen.json(event);
    if (live) printer.take(event);
    const status = statusOf(event);
    const unsent = answerId !== undefined && event.task?.history?.every(({ messageId }) => messageId !== answerId);
    if (status && isHeld(status) && !untilEnd && !unsent) {
      if (output === "json") screen.json({ task: following.task });
      throw new ErrandError("HELD", renderMessage(status.message?.parts ?? []).trimEnd());
    }
    // A status that ends following is not shown here, because the result reports it.
    if (status && !isTerminal(status.state) && (untilEnd || !isInterrupted(status.state))) {
      const summary = describeStatus(status);
      const logged = !screen.hasStatusLine && (stream || untilEnd) && status.message;
      if (logged && summary !== progress) screen.note(printableLine(summary));
      progress = summary;
    }
    screen.status(progress);
    await screen.drained(attempt.signal);
  }
  return following.result();
}
