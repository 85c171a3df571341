/** The outages. Each waits for a replica that is busy, strikes, and resolves when all is up again. */
import { setTimeout as delay } from "node:timers/promises";
import { neighbour } from "./neighbour.mjs";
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

  async freeze(target) {
    target.replica.signal("SIGSTOP");
    await untilTakenOver(target);
    await target.pause();
    target.replica.signal("SIGCONT");
  },

  async silence({ replica, signal, tokens }) {
    for (const relay of replica.relays) relay.silence();
    await neighbour({ url: replica.url, token: tokens.trouble, signal }, 1000).send({ scene: "quick" });
    for (const relay of replica.relays) relay.forgetSilent();
  },

  async block({ replica, signal, tokens }) {
    await neighbour({ url: replica.url, token: tokens.trouble, signal }).send({ scene: "block", ms: JOB_LOCK + 1500 });
  },

  /** The task kills one replica after another, until it is found and failed. Resolves to the pids of the dead. */
  async poison({ replica, replicas, signal, tokens, history, query }) {
    const killed = [];
    let isOver = false;
    const keepUp = async (one) => {
      for (; !isOver || !one.isAlive; await delay(50, undefined, { signal })) {
        if (one.isAlive) continue;
        killed.push(one.pid);
        await one.start().catch(() => {});
      }
    };
    const watch = async () => {
      const { id } = await neighbour({ url: replica.url, token: tokens.trouble, signal }).start({ scene: "poison" });
      history.poisoned.push(id);
      const hasEnded = async () =>
        (await query(`SELECT FROM errand.tasks WHERE id = '${id}' AND finished_at > 0`)).length;
      await until("the task that kills its replica to be failed", hasEnded, signal, 300_000, 200);
      isOver = true;
    };
    await Promise.all([watch(), ...replicas.map(keepUp)]);
    return killed;
  },

  async restart({ replica, signal }) {
    let status;
    void replica.stop("SIGTERM").then((ended) => {
      status = { ended };
    });
    const { ended } = await until("a replica to shut down", () => status, signal);
    if (ended !== 0) throw new Error(`A replica ended with ${ended} on SIGTERM.`);
    replica.upgrade();
    await replica.start();
  },

  async database({ database: { server }, pause }) {
    await server.crash();
    await pause();
    await server.start();
  },

  /** The address moves first, so the replicas meet a database that is read-only. */
  async failover({ database, standby, pause }) {
    const primary = database.server;
    const gone = primary.remove();
    database.moveTo(standby);
    await gone;
    await pause();
    await standby.promote();
  },

  async pooler({ database: { pooler }, pause }) {
    await pooler.crash();
    await pause();
    await pooler.start();
  },
};

const OF_NO_REPLICA = ["database", "failover", "pooler", "poison"];

async function untilTakenOver({ work, effects, signal }) {
  const since = Date.now();
  const isTakenOver = ({ task, name, at }) =>
    effects.all.some((other) => other.task === task && other.name === name && other.at > Math.max(at, since));
  const hasLostWork = () => Date.now() - since > JOB_LOCK && hasEachKind(work.filter(isTakenOver));
  await until("another replica to take the frozen one's work", hasLostWork, signal);
}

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
  const pid = OF_NO_REPLICA.includes(kind) ? undefined : target.replica.pid;
  const over = FAULTS[kind]({ ...target, pause: () => delay(linger, undefined, { signal: target.signal }) });
  const from = Date.now();
  const killed = await over;
  return { kind, pid, killed, from, to: Date.now() };
}
