/** The response types of `POST /api/tasks/:id/rerun`. The console imports them. */

export interface RepeatedOperation {
  key: string;
  /** In words, such as `step "pay" (call 2)`. */
  operation: string;
  /** How it ended in the original. One that failed or is unfinished may have had its effect too. */
  outcome: "done" | "failed" | "unfinished";
}

/** The answer to a dry run. */
export interface RerunPlan {
  /** Pass it as `confirm` to start the new task. It starts one task, however often it is sent. */
  confirm: string;
  /** The task whose record is used: the one that was named, or the latest that resumes it. */
  taskId: string;
  /** The step, in words. */
  from: string;
  /** The version of the agent that the new task runs on. */
  version: string;
  /** How many operations keep their recorded results. */
  kept: number;
  /** What the original did from that step on, in order. The new task does it again, unless it takes another path. */
  repeated: RepeatedOperation[];
  /** How many more there are than `repeated` lists. */
  omitted?: number;
  /** The earlier approvals and requests for a credential, which are asked again before any step runs. */
  askedAgain: string[];
  /** How many corrections the original got from that step on. The new task has them as unread. */
  corrections: number;
  /** The tasks that already run this one again. */
  earlier: string[];
}

/** The plan as sentences, for the console and the terminal. */
export function notesOn({ kept, version, askedAgain, corrections, earlier }: RerunPlan): string[] {
  const results = kept === 1 ? "1 earlier operation keeps its result" : `${kept} earlier operations keep their results`;
  return [
    `A new task starts on version ${version}, for the same caller and in the same context. ${results}.`,
    askedAgain.length > 0 && `Asked again before any step runs: ${askedAgain.join(", ")}.`,
    corrections > 0 &&
      `It gets the caller's ${corrections === 1 ? "later correction" : `${corrections} later corrections`} again.`,
    earlier.length > 0 && `This task has been run again before, last as ${earlier.at(-1)}.`,
    "Nothing is undone, and task.memory stays as it is now.",
  ].filter((note) => note !== false);
}
