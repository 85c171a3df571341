/** The rule on the schedule. A tick may be left out, as only the latest runs after an outage. */
import { COMPLETED, groupBy } from "./tasks.mjs";

export function* wrongTicks({ ticks, faults }) {
  for (const [at, tasks] of groupBy(ticks, ({ at }) => at))
    if (tasks.length > 1) yield `the tick of ${new Date(at).toISOString()} has ${tasks.length} tasks`;
  for (const { id, state } of ticks) if (state !== COMPLETED) yield `the tick's task ${id} is ${state}`;
  if (!ticks.some(({ at }) => at > (faults.at(-1)?.to ?? 0))) yield "no tick ran after the last fault";
}
