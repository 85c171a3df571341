/** An agent's `turns`, checked and with their defaults. */
import type { z } from "zod";
import { flag } from "../../protocol/fields.ts";
import * as option from "../../protocol/options.ts";
import type { TaskRecord } from "../../store/records.ts";
import { describeError, type Logger } from "../../telemetry/log.ts";
import { idsOf } from "../../telemetry/telemetry.ts";
import { callApart } from "../scope.ts";
import type { Draft } from "../state/draft.ts";
import type { Turns } from "./turn.ts";

export interface Player {
  /** As it was given, since its functions may be methods. */
  turns: Turns;
  inputTimeout: number;
  rerun: boolean;
}

export const turnsSchema: z.ZodType<Omit<Player, "turns">> = option
  .object({
    play: option.callback,
    stop: option.callback.optional(),
    inputTimeout: option.wait.default(24 * 3_600_000),
    rerun: flag.default(false),
  })
  .transform(({ inputTimeout, rerun }) => ({ inputTimeout, rerun }));

/** In a turn, the runner tells the player. Before its first word, it has nothing to stop. */
export function isStoppedBetweenTurns({ task, facts }: Draft): boolean {
  return !task.turn && !task.form && facts.some(({ kind }) => kind === "stopped");
}

/** Tells the player to stop, and does not wait for it. What goes wrong there is only logged. */
export function dismiss({ turns }: Player, task: TaskRecord, log: Logger): void {
  const report = (error: unknown): void =>
    log.error({ ...idsOf(task), error: describeError(error) }, "The agent threw when it was told to stop");
  void callApart(() => turns.stop?.(task.id), report);
}
