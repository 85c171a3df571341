/** A run whose faults hit nothing would pass every other rule, and show nothing. */
import { groupBy } from "./tasks.mjs";

const JOB_LOCK = 5000;

/** The steps and streams that were under way when the fault came, and that show its mark. */
export function hitBy({ kind, pid, from, to }, { effects, faults }) {
  const gone = faults
    .filter((fault) => fault.from < from)
    .flatMap((fault) => (["kill", "restart"].includes(fault.kind) ? fault.pid : (fault.killed ?? [])));
  const byTask = groupBy(effects, ({ task }) => task);
  return effects.filter((begin) => {
    if (begin.what !== "begin" || begin.at > from || (pid !== undefined && begin.pid !== pid)) return false;
    if (gone.includes(begin.pid)) return false;
    const others = byTask.get(begin.task);
    const end = others.find((effect) => isEndOf(begin, effect));
    if (end?.at < from) return false;
    const elsewhere = others.filter((effect) => effect.pid !== pid && effect.at >= from);
    const redone = elsewhere.find(({ what, name }) => what === "begin" && name === begin.name);
    const marks = {
      kill: !end && redone,
      // It woke, and found its work in other hands.
      freeze: to - from > JOB_LOCK && redone?.at < to && end?.at > redone?.at,
      restart: elsewhere.length > 0,
    };
    return kind in marks ? marks[kind] : true;
  });
}

function isEndOf(begin, { what, run, name }) {
  return what === "end" && run === begin.run && name === begin.name;
}

export function* missedFaults(history) {
  if (history.faults.length === 0) yield "there was no fault";
  for (const [index, fault] of history.faults.entries()) {
    const hit = hitBy(fault, history);
    for (const [kind, name] of Object.entries({ step: "step", artifact: "stream" }))
      if (!hit.some((effect) => effect.kind === kind)) yield `fault ${index + 1} (${fault.kind}) hit no ${name}`;
  }
}
