/** Sorts a history by task, and reads the values that the rules share. */

export const COMPLETED = "TASK_STATE_COMPLETED";

export const FAILED = "TASK_STATE_FAILED";

export const CANCELED = "TASK_STATE_CANCELED";

export const isTerminal = (state) => /^TASK_STATE_(COMPLETED|FAILED|CANCELED|REJECTED)$/.test(state);

export const statusOf = (update) => (update.task ?? update.statusUpdate)?.status;

/** The event of a correction repeats the task's status, so it is no new progress and no new question. */
export const isCorrection = ({ answer }) => answer?.metadata?.correction === true;

export const textOf = (parts = []) => parts.map(({ text = "" }) => text).join("");

/** What the agent has signed in an event: each is `{ run, at }` with a `stage`, a `chunk` or the `results`. */
export function signedIn({ statusUpdate, artifactUpdate }) {
  const lines = textOf((artifactUpdate?.artifact ?? statusUpdate?.status.message)?.parts).split("\n");
  return lines.filter((line) => line.startsWith('{"run"')).map((line) => JSON.parse(line));
}

export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

/** Every task that the history mentions anywhere. One that is not in the store has an empty `log`. */
export function tasksOf(history) {
  const scripts = new Map(history.scripts.map((script) => [script.message, script]));
  const sources = ["events", "journal", "streams", "webhooks", "effects"].map((name) =>
    groupBy(history[name], ({ task }) => task),
  );
  const ids = new Set(sources.flatMap((source) => [...source.keys()]));
  return Array.from(ids, (id) => {
    const [events, entries, streams, webhooks, effects] = sources.map((source) => source.get(id) ?? []);
    const log = events.map(({ seq, body }) => ({ ...body, seq }));
    const message = log[0]?.update.task?.history[0].messageId;
    const state = log.map(({ update }) => statusOf(update)?.state).findLast(Boolean);
    // A key is such as `step:book#1`.
    const journal = entries.map(({ body }) => ({ ...body, name: /:(.*)#/.exec(body.key)?.[1] }));
    const resumedFrom = log[0]?.update.task?.metadata?.resumedFrom;
    return { id, message, resumedFrom, script: scripts.get(message), state, log, journal, streams, webhooks, effects };
  });
}

/** For each script, its task and the one that resumes it, if any. `state` is the last one's. */
export function linesOf(all) {
  const successors = groupBy(all, ({ resumedFrom }) => resumedFrom);
  return all
    .filter(({ script }) => script)
    .map((first) => {
      const tasks = [first, ...(successors.get(first.id) ?? [])];
      const effects = tasks.flatMap((task) => task.effects);
      return { id: first.id, message: first.message, state: tasks.at(-1).state, tasks, effects };
    });
}
