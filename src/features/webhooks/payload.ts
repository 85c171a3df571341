/** The body of a notification, made from the task's log. */

import { reading } from "../../engine/memory/budget.ts";
import { foldInto, WHOLE_TASK } from "../../engine/read/read-task.ts";
import type { LogEvent } from "../../engine/records/event.ts";
import type { TaskRecord } from "../../engine/records/task.ts";
import type { EventReader } from "../../engine/storage.ts";
import { TaskFold } from "../../protocol/fold.ts";
import { CONTENT_OMITTED } from "../../protocol/push.ts";
import { statusOf } from "../../protocol/stream-order.ts";
import type { StreamResponse, Task, TaskArtifactUpdateEvent, TaskStatus } from "../../protocol/types.ts";
import { encodeTask } from "../../protocol/v03/encode.ts";
import type { PushEvents, Webhook } from "./records.ts";

/** A larger notification is sent without its content. */
const MAX_BYTES = 1024 * 1024;
const OMITTED = { [CONTENT_OMITTED]: true };

interface Payload {
  mediaType: string;
  /** The complete body. Absent if it is too large. */
  full?: string;
  /** The same notification without its content. */
  brief: string;
}

export function payloadOf(
  store: EventReader,
  task: TaskRecord,
  webhook: Webhook,
  seq: number,
  withLinks: (events: LogEvent[]) => LogEvent[] | Promise<LogEvent[]>,
): Promise<Payload | undefined> {
  return reading(undefined, (memory) => {
    const events: EventReader["events"] = async (id, after, upTo, wanted) => {
      const page = await store.events(id, after, upTo, wanted, memory);
      return { ...page, events: await withLinks(page.events) };
    };
    return buildPayload({ events }, task, webhook, seq);
  });
}

async function buildPayload(
  store: EventReader,
  task: TaskRecord,
  webhook: Webhook,
  seq: number,
): Promise<Payload | undefined> {
  const [event] = (await store.events(webhook.taskId, seq - 1, seq)).events;
  if (!event) return undefined;
  const events = task.features.webhooks?.find(({ id }) => id === webhook.id)?.events;
  const older = webhook.version === "0.3";
  const [whole, brief] = await (older ? asTask(store, task, event) : asUpdate(store, task, event, events));
  const full = whole && JSON.stringify(whole);
  return {
    mediaType: older ? "application/json" : "application/a2a+json",
    full: full && Buffer.byteLength(full) <= MAX_BYTES ? full : undefined,
    brief: JSON.stringify(brief),
  };
}

type Forms = [full: object | undefined, brief: object];

/** 0.3 pushes the whole Task. */
async function asTask(store: EventReader, task: TaskRecord, { seq, update }: LogEvent): Promise<Forms> {
  const folded = await fold(store, task, 1, seq, () => true);
  const status = statusOf(update) ?? { state: "TASK_STATE_WORKING" };
  return [folded && encodeTask(folded), encodeTask(outline(task, status))];
}

async function asUpdate(store: EventReader, task: TaskRecord, event: LogEvent, events?: PushEvents): Promise<Forms> {
  const { seq, update, since } = event;
  if (!update.artifactUpdate) return [update, briefStatus(task, update)];
  const { artifact, ...rest } = update.artifactUpdate;
  if (events === "all" || since === undefined) return [update, briefArtifact(update.artifactUpdate)];
  const isOwn = ({ artifactUpdate }: StreamResponse): boolean =>
    artifactUpdate?.artifact.artifactId === artifact.artifactId;
  const whole = (await fold(store, task, since, seq, isOwn))?.artifacts?.[0];
  const finished = { ...rest, artifact: whole ?? artifact, append: false };
  return [whole && { artifactUpdate: finished }, briefArtifact(finished)];
}

/** Folds the chosen events from `first` to `last` into a Task. Returns `undefined` if their artifacts are too large. */
async function fold(
  store: EventReader,
  task: TaskRecord,
  first: number,
  last: number,
  chosen: (update: StreamResponse) => boolean,
): Promise<Task | undefined> {
  let folded = new TaskFold(outline(task, task.status));
  let characters = 0;
  for (let read = first - 1; read < last; ) {
    const { events: page, last: reached } = await store.events(task.id, read, last, WHOLE_TASK);
    read = reached;
    const events = page.filter((event) => chosen(event.update));
    folded = foldInto(folded, events) ?? folded;
    for (const part of events.flatMap(({ update }) => update.artifactUpdate?.artifact.parts ?? []))
      characters += (part.text ?? JSON.stringify(part)).length;
    if (characters > MAX_BYTES) return undefined;
  }
  return folded.task;
}

function outline({ id, contextId }: TaskRecord, { state, timestamp }: TaskStatus): Task {
  return { id, contextId, status: { state, timestamp }, metadata: OMITTED };
}

function briefStatus(task: TaskRecord, update: StreamResponse): StreamResponse {
  const brief = outline(task, statusOf(update) ?? task.status);
  const { id: taskId, ...rest } = brief;
  return update.task ? { task: brief } : { statusUpdate: { taskId, ...rest } };
}

/** An artifact cannot be sent without a part. */
function briefArtifact({ artifact: { artifactId, name }, ...rest }: TaskArtifactUpdateEvent): StreamResponse {
  return { artifactUpdate: { ...rest, artifact: { artifactId, name, parts: [{ text: "" }] }, metadata: OMITTED } };
}
