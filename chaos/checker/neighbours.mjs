/** The rules on the second agent's tasks: those of the witness, and of the caller who makes trouble. */
import { COMPLETED, FAILED } from "./tasks.mjs";

export function* failedWitness({ witness }) {
  if (witness.length === 0) yield "the witness sent nothing";
  for (const [index, { state = "no answer" }] of witness.entries())
    if (state !== COMPLETED) yield `task ${index + 1} of the witness got ${state}`;
}

export function* spreadFaults({ neighbours, damaged, poisoned }) {
  for (const { id, state, aside } of neighbours) {
    if (aside !== damaged.includes(id))
      yield `${id} was ${aside ? "set aside, and not damaged" : "damaged, and is not set aside"}`;
    else if (!aside && state !== (poisoned.includes(id) ? FAILED : COMPLETED)) yield `${id} is ${state}`;
  }
}
