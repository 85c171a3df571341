/** The faults. Each waits for a replica that is busy, strikes, and resolves when all is up again. */
import { setTimeout as delay } from "node:timers/promises";
import { until } from "./wait.mjs";

const JOB_LOCK = 5000;
/** Work with less than this to go might be over before the signal arrives. */
const MARGIN = 300;
const KINDS_OF_WORK = ["step", "artifact"];

export const FAULTS = {
  async kill({ replica, pause }) {
    await replica.stop("SIGKILL");
    await pause();
    await replica.start();
  },

  async freeze({ replica, work, effects, pause, signal }) {
    replica.signal("SIGSTOP");
    const since = Date.now();
    const isTakenOver = ({ task, name, at }) =>
      effects.all.some((other) => other.task === task && other.name === name && other.at > Math.max(at, since));
    const hasLostWork = () => Date.now() - since > JOB_LOCK && hasEachKind(work.filter(isTakenOver));
    await until("another replica to take the frozen one's work", hasLostWork, signal);
    await pause();
    replica.signal("SIGCONT");
  },

  async restart({ replica, signal }) {
    let status;
    void replica.stop("SIGTERM").then((ended) => {
      status = { ended };
    });
    const { ended } = await until("a replica to shut down", () => status, signal);
    if (ended !== 0) throw new Error(`A replica ended with ${ended} on SIGTERM.`);
    await replica.start();
  },

  async database({ postgres, pause }) {
    await postgres.crash();
    await pause();
    await postgres.start();
  },
};

function hasEachKind(work) {
  return KINDS_OF_WORK.every((kind) => work.some((effect) => effect.kind === kind));
}

/**
 * The first of `victims` that has a fair share of the work, with a step and a stream in it.
 * The work of `canceled` messages does not count, as it may end at any moment.
 */
export function findBusy({ replicas, victims, effects, canceled }) {
  const isLasting = ({ at, ms, message }) => at + ms > Date.now() + MARGIN && !canceled.has(message);
  const lasting = effects.running.filter(isLasting);
  return victims
    .map((index) => ({ replica: replicas[index], work: lasting.filter(({ pid }) => pid === replicas[index].pid) }))
    .find(({ work }) => hasEachKind(work) && work.length >= lasting.length / (replicas.length + 1));
}

/** Resolves to the fault's entry in the history. */
export async function strike({ kind, linger }, target) {
  const pid = kind === "database" ? undefined : target.replica.pid;
  const over = FAULTS[kind]({ ...target, pause: () => delay(linger, undefined, { signal: target.signal }) });
  const from = Date.now();
  await over;
  return { kind, pid, from, to: Date.now() };
}
