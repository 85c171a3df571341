/** Judges a history. This folder imports nothing of Errand's, so that a mistake there is not made here too. */
import { brokenLog, brokenStreams, brokenWebhooks } from "./events.mjs";
import { missedFaults } from "./faults.mjs";
import { lostCorrections, lostEvents } from "./inbox.mjs";
import { brokenLimits } from "./limits.mjs";
import { wrongDecisions } from "./links.mjs";
import { failedWitness, spreadFaults } from "./neighbours.mjs";
import { doubledTasks, lostTasks, wrongEndings } from "./outcomes.mjs";
import { brokenResumes } from "./resumes.mjs";
import { rerunSteps, staleWrites } from "./runners.mjs";
import { linesOf, tasksOf } from "./tasks.mjs";
import { wrongTicks } from "./ticks.mjs";
import { movedTasks } from "./versions.mjs";

/** For each rule, a sentence for each violation. */
export function check(history) {
  const tasks = tasksOf(history);
  const ofEach = (all) => (rule) => all.flatMap((one) => Array.from(rule(one, history), (why) => `${one.id}: ${why}`));
  const [ofEachTask, ofEachLine] = [tasks, linesOf(tasks)].map(ofEach);
  return {
    "Nothing acknowledged is lost": [...lostTasks(tasks, history)],
    "No message takes effect twice": [...doubledTasks(tasks, history)],
    "No recorded step runs again": ofEachTask(rerunSteps),
    "A resume does nothing twice": [...brokenResumes(tasks, history)],
    "The log is whole and in order": ofEachTask(brokenLog),
    "Streams show the log": ofEachTask(brokenStreams),
    "Webhooks arrive, and in order": ofEachTask(brokenWebhooks),
    "Each task ends once": ofEachTask(wrongEndings),
    "No stale runner writes": ofEachTask(staleWrites),
    "Each event is read once": ofEachLine(lostEvents),
    "No correction is dropped": ofEachLine(lostCorrections),
    "A link decides once": ofEachLine(wrongDecisions),
    "Limits hold, and no slot leaks": [...brokenLimits(tasks, history)],
    "Each tick is one task": [...wrongTicks(history)],
    "A task stays on its version": ofEachLine(movedTasks),
    "The witness is served": [...failedWitness(history)],
    "A fault stays with its task": [...spreadFaults(history)],
    "No replica prints a warning": history.warnings,
    "Each fault hit running work": [...missedFaults(history)],
  };
}
