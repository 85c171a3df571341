/** One message from the user and the response to it, or a task that was opened by its id. */
import { v4 as randomId } from "uuid";
import { readParts } from "../../../src/protocol/content.ts";
import { isObject, type Json } from "../../../src/protocol/json.ts";
import { TOOL_CALL } from "../../../src/protocol/tool-calls.ts";
import type { Message, StreamResponse, Task } from "../../../src/protocol/types.ts";
import type { Delivery } from "../corrections.ts";
import { EventFold } from "../event-fold.ts";

const MAX_ACTIVITIES = 1000;

/** Something that happened between two artifacts. `artifacts` is how many the task had then. */
export interface Placed {
  artifacts: number;
  at: number;
}

/** A tool call, or what a child reports through its parent. */
export interface Activity extends Placed {
  kind: "tool" | "child";
  id: string;
  name: string;
  /** The child that called the tool. */
  from?: string;
  state?: string;
  text?: string;
  input?: Json;
  output?: Json;
}

export interface Correction extends Placed {
  message: Message;
  delivery: Delivery;
}

export interface Round {
  id: string;
  at: number;
  sent?: Message;
  /** `sent` may hold a credential, so its parts are neither shown nor saved. */
  isSecret?: boolean;
  /** Nothing says that `sent` has arrived. */
  isUnconfirmed?: boolean;
  /** The task to read: it was opened by its id, or was too large to save. */
  missing?: string;
  fold: EventFold;
  /** The id of the last event in `fold`, unless the task was read after it. */
  lastEventId?: string;
  /** The last message that the task showed while it worked. */
  progress?: Message;
  corrections: Correction[];
  activities: Activity[];
  breaches: string[];
  /** The raw text of the latest reply that could not be parsed. */
  unread?: string;
  problem?: string;
}

export function newRound(given: Partial<Round>): Round {
  return {
    id: randomId(),
    at: Date.now(),
    fold: new EventFold(),
    corrections: [],
    activities: [],
    breaches: [],
    ...given,
  };
}

/** The task as it was at the end of the previous round, if this round goes on with it. */
export function taskBefore(rounds: readonly Round[], round: Round): Task | undefined {
  const task = rounds[rounds.indexOf(round) - 1]?.fold.task;
  return task && task.id === round.sent?.taskId ? task : undefined;
}

/** What a progress message says of tool calls, or of the child that it was relayed from. */
export function activitiesIn({ parts, metadata }: Message): Omit<Activity, keyof Placed>[] {
  const from = typeof metadata?.from === "string" ? metadata.from : undefined;
  const tools = parts.flatMap((part) => {
    const call = part.metadata?.[TOOL_CALL];
    if (!isObject(call) || typeof call.id !== "string" || typeof call.name !== "string") return [];
    const { id, name, state, input, output } = call as Record<string, Json>;
    return { kind: "tool" as const, id: `${from} ${id}`, name: `${name}`, from, state: `${state}`, input, output };
  });
  if (tools.length > 0 || from === undefined) return tools;
  return [{ kind: "child", id: from, name: from, text: readParts(parts).text }];
}

/** Adds an event to the last of `rounds`. A tool call that began in an earlier round is updated there. */
export function applyEvent(rounds: readonly Round[], round: Round, event: StreamResponse): void {
  round.fold.apply(event);
  const { state, message, timestamp = "" } = (event.task ?? event.statusUpdate)?.status ?? {};
  if (state !== "TASK_STATE_WORKING" || !message) return;
  const reported = activitiesIn(message);
  if (reported.length === 0) round.progress = message;
  const { id: taskId, artifacts = [] } = round.fold.task ?? {};
  for (const { input, ...activity } of reported) {
    const known = (activity.kind === "tool" ? rounds : [round])
      .flatMap(({ fold, activities }) => (fold.task?.id === taskId ? activities : []))
      .findLast(({ id }) => id === activity.id);
    // Some models use one id for many calls.
    const isNew = !known || (activity.state === "running" && known.state !== "running");
    if (!isNew) Object.assign(known, activity, { input: input ?? known.input });
    else if (round.activities.length < MAX_ACTIVITIES)
      round.activities.push({
        ...activity,
        input,
        artifacts: artifacts.length,
        at: Date.parse(timestamp) || Date.now(),
      });
  }
}

/** The messages of the task's history that came in this round, after the user's own. */
export function historyOf({ sent, fold }: Round): Message[] {
  const { history = [] } = fold.task ?? {};
  if (!sent) return history;
  const at = history.findLastIndex(({ messageId }) => messageId === sent.messageId);
  if (at >= 0) return history.slice(at + 1);
  return sent.taskId ? [] : history.filter(({ role }) => role !== "ROLE_USER");
}
