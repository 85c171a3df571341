/** The rules on what became of each message. */
import { CANCELED, COMPLETED, FAILED, groupBy, isTerminal, statusOf } from "./tasks.mjs";

export function* lostTasks(tasks, { scripts, acks, refusals }) {
  const stored = new Map(tasks.map((task) => [task.id, task]));
  for (const { kind, message, task: id } of acks) {
    const task = stored.get(id);
    if (!task?.log.length) yield `${id} was acknowledged, and is not in the store`;
    else if (kind === "task" && task.message !== message) yield `${message} was given ${id}, another message's task`;
    else if (kind === "cancel" && task.state !== CANCELED) yield `${id} was canceled, and is ${task.state}`;
    else if (["answer", "correction"].includes(kind) && !task.log.some(({ answer }) => answer?.messageId === message))
      yield `${id} acknowledged the ${kind} "${message}", which is not in its log`;
  }
  const acknowledged = new Set(acks.map(({ message }) => message));
  for (const { message } of scripts) if (!acknowledged.has(message)) yield `${message} was never acknowledged`;
  for (const { message, why } of refusals) yield `${message}: ${why}`;
}

export function* doubledTasks(tasks, { acks }) {
  const made = [
    ...tasks.map(({ id, message }) => ({ task: id, message })),
    ...acks.filter(({ kind }) => kind === "task"),
  ];
  for (const [message, mentions] of groupBy(made, ({ message }) => message)) {
    const ids = new Set(mentions.map(({ task }) => task));
    if (message && ids.size > 1) yield `${message} made the tasks ${[...ids].join(" and ")}`;
  }
  for (const { id, log } of tasks) {
    for (const [message, events] of groupBy(log, ({ answer }) => answer?.messageId))
      if (message && events.length > 1) yield `${id} took the answer "${message}" ${events.length} times`;
  }
}

export function* wrongEndings({ log, script, state }) {
  const endings = log.filter(({ update }) => isTerminal(statusOf(update)?.state));
  if (endings.length !== 1) yield `it has ${endings.length} terminal states, and is ${state}`;
  else if (endings[0] !== log.at(-1)) yield `it ended at event ${endings[0].seq}, and its log goes on`;
  else if (state !== (script?.fails ? FAILED : COMPLETED) && !(state === CANCELED && script?.cancelAtEvent))
    yield `it ended as ${state}`;
}
