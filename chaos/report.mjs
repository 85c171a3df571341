import { hitBy } from "./checker/faults.mjs";
import { peaksOf } from "./checker/limits.mjs";
import { repeatedSteps } from "./checker/runners.mjs";
import { groupBy, statusOf, tasksOf } from "./checker/tasks.mjs";

const SHOWN = 5;

const seconds = (ms) => `${(ms / 1000).toFixed(2)} s`;
const count = (number) => number.toLocaleString("en");

export function printFault({ kind, pid, from, to }) {
  const at = seconds(from - performance.timeOrigin).padStart(8);
  console.log(`${at}  ${kind.padEnd(8)}  for ${seconds(to - from)}${pid ? `, process ${pid}` : ""}`);
}

export function printReport(history, violations) {
  const { faults, streams, webhooks, events, retries } = history;
  const tasks = tasksOf(history);
  const ended = (state) => count(tasks.filter((task) => task.state === `TASK_STATE_${state}`).length);
  const distinct = new Set(webhooks.map(({ task, seq }) => `${task} ${seq}`)).size;
  const overtaken = tasks.flatMap((task) => repeatedSteps(task, history)).filter((step) => step.overtaken);
  const all = [...faults, ...history.nuisances];
  const waits = history.witness.map(({ from, to = Infinity }) => to - from).sort((a, b) => a - b);
  const kindsOf = (items, keyOf) => count(groupBy(items, keyOf).size);
  const corrections = history.acks.filter(({ kind }) => kind === "correction");
  const unread = events.flatMap(({ body }) => statusOf(body.update)?.message?.metadata?.unreadMessageIds ?? []);
  const runs = groupBy(
    history.effects.filter(({ what }) => what === "run"),
    ({ version }) => version,
  );
  const figures = {
    Tasks: `${ended("COMPLETED")} completed, ${ended("CANCELED")} canceled, ${ended("FAILED")} failed and resumed, with ${count(events.length)} events`,
    Callers: `${count(streams.length)} streams, ${count(retries)} retries`,
    Webhooks: `${count(distinct)}, and ${count(webhooks.length - distinct)} repeats`,
    Events: `${kindsOf(history.posts, ({ message, number }) => `${message} ${number}`)} in ${count(history.posts.length)} posts`,
    Corrected: `${count(corrections.length)} times, and ${count(new Set(unread).size)} were reported unread`,
    Links: `${kindsOf(history.decisions, ({ message }) => message)} answered`,
    Limits: peaksOf(tasks, history)
      .map(({ key, most, max, attempts }) => `${key} reached ${most} of ${max} in ${count(attempts)} attempts`)
      .join(", "),
    Ticks: count(history.ticks.length),
    Versions: [...runs]
      .map(([version, some]) => `${version} ran ${kindsOf(some, ({ task }) => task)} tasks`)
      .join(", "),
    Faults: `${count(all.length)}: ${[...groupBy(all, ({ kind }) => kind)].map(([kind, some]) => `${some.length} ${kind}`).join(", ")}`,
    Witness: `${count(waits.length)} tasks took ${[0.5, 0.9, 0.99, 1].map((part) => `${part < 1 ? `p${part * 100}` : "at most"} ${seconds(waits[Math.ceil(part * waits.length) - 1])}`).join(", ")}`,
    "Work hit": `${faults.map((fault) => `${fault.kind} ${hitBy(fault, history).length}`).join(", ")}`,
    Overtaken: `${count(overtaken.length)} steps and streams were begun by a runner that had yet to learn of its successor`,
  };
  console.log();
  for (const [name, figure] of Object.entries(figures)) console.log(`${name.padEnd(10)} ${figure}`);
  console.log();
  for (const [rule, found] of Object.entries(violations)) {
    console.log(found.length === 0 ? `ok    ${rule}` : `FAIL  ${rule} (${count(found.length)})`);
    for (const violation of found.slice(0, SHOWN)) console.log(`        ${violation}`);
  }
  console.log(`\nIt took ${seconds(performance.now())}.`);
}
