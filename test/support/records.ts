/** A store with a repository on it, for tests that write tasks by hand. */
import { onTestFinished } from "vitest";
import { TaskRepository } from "../../src/engine/repository/task-repository.ts";
import { newRecord } from "../../src/engine/transitions/lifecycle.ts";
import { recordingLog } from "./server.ts";
import { newStore } from "./stores.ts";

export const OWNER = { agent: "echo", caller: { tenant: "default", subject: "ann", scopes: [] } };

export const ids = (records) => records.map(({ id }) => id);
export const status = (at, state = "TASK_STATE_WORKING") => ({ state, timestamp: new Date(at).toISOString() });
export const idempotency = (now = 0, key = "key") => ({ key, now, expiresAt: now + 100 });
export const reply = (id, createdAt = 0) => ({ ...OWNER, id, contextId: "context", createdAt });

export function chunk(text = "", artifactId = "text") {
  const artifact = { artifactId, parts: [{ text }] };
  return { artifactUpdate: { taskId: "a", contextId: "context", artifact, append: true, lastChunk: false } };
}

/** A task's `wakeAt` is the one that it is given as `due`. */
export function repositoryOn(store, options = {}) {
  const scheduler = { enqueue() {}, remind() {} };
  const hooks = [{ dueAt: ({ features }) => features.due }];
  const tasks = new TaskRepository({ storage: store, scheduler, hooks, now: () => 0, ...options });
  /** The first transaction of a task that has these fields and events. */
  const draft = (id, { due, ...fields } = {}, updates = [chunk()]) => {
    const tx = tasks.begin(newRecord({ ...OWNER, id, contextId: "context", skill: "echo", createdAt: 0 }, "message"));
    Object.assign(tx.task, { status: status(0), readyAt: undefined, features: { due } }, fields);
    for (const update of updates) tx.emit(update);
    tx.record({ key: "start" });
    return tx;
  };
  return { store, tasks, draft, add: (id, fields, key) => tasks.create(draft(id, fields), key) };
}

export function openTasks(log = recordingLog(), options = {}) {
  const store = newStore(log);
  onTestFinished(() => store.close());
  return repositoryOn(store, options);
}

export async function allEvents(source, id, upTo) {
  const events = [];
  while (events.length < upTo) events.push(...(await source.events(id, events.length, upTo)).events);
  return events;
}
