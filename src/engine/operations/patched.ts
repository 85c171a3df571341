import { PATCHED_KEY } from "../records/journal.ts";
import type { Run } from "../run/run.ts";

/** Creates `task.patched` for one run. A task gets one answer for each id, which never changes. */
export function patchChecker(run: Run): (id: string) => boolean {
  const answers = new Map(run.history.patches);
  return (id) => {
    const known = answers.get(id);
    if (known !== undefined) return known;
    // An earlier run went past this point and left no mark, so it had older code. So may one that another version
    // crashed in, as a step that is cut short leaves no record.
    const mayHavePassed = run.task.crashes > 0 && run.task.agentVersion !== run.agent.version;
    const isNew = run.caughtUp && !mayHavePassed;
    answers.set(id, isNew);
    if (run.caughtUp) run.writeBeforeSteps((tx) => tx.record({ key: PATCHED_KEY, value: [id, isNew] }));
    return isNew;
  };
}
