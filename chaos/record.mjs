/** Plays the waves against a new cluster, and records what happens. It judges nothing. */

import { setMaxListeners } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { decodeEvents } from "../dist/store/event-rows.js";
import { Caller } from "./caller.mjs";
import { startCluster } from "./cluster.mjs";
import { Effects } from "./effects.mjs";
import { findBusy, strike } from "./faults.mjs";
import { neighbour } from "./neighbour.mjs";
import { NUISANCES } from "./nuisances.mjs";
import { startOutsiders } from "./outsiders.mjs";
import { startReceiver } from "./receiver.mjs";
import { until } from "./wait.mjs";
import { startWitness } from "./witness.mjs";

/** Half of a wave's tasks are sent within `LEAD_IN`, and the others within `TAIL`, as the fault goes on. */
const LEAD_IN = 600;
const TAIL = 3000;
/** The next wave waits while more tasks than this are open, so that a slow machine is not simply swamped. */
const MOST_OPEN = 150;
/** After the last fault, the run is over when callers and the receiver have heard nothing for this long. */
const STANDSTILL = 30_000;
/** The schedule must tick again within this time of the last fault. */
const LAST_TICKS = 5000;

/** Resolves to the history. Every process that it has started has ended by then. */
export async function record({ signal: interrupted, ...options }) {
  const over = new AbortController();
  const signal = AbortSignal.any([interrupted, over.signal]);
  setMaxListeners(0, signal);
  const undo = [];
  try {
    return await play({ ...options, signal, defer: (step) => undo.unshift(step) });
  } finally {
    over.abort();
    for (const step of undo) await step();
  }
}

async function play({ seed, waves, folder, unfenced, onFault, signal, defer }) {
  const scripts = waves.flatMap((wave) => wave.scripts);
  const history = {
    scripts,
    faults: [],
    acks: [],
    refusals: [],
    retries: 0,
    streams: [],
    webhooks: [],
    posts: [],
    decisions: [],
    nuisances: [],
    witness: [],
    damaged: [],
    poisoned: [],
  };
  const effectsFile = join(folder, "effects.jsonl");
  const effects = new Effects(effectsFile);
  defer(() => effects.close());
  const webhookUrl = await startReceiver({ seed, history, defer });
  const { url, tokens, database, replicas } = await startCluster({
    folder,
    effectsFile,
    unfenced,
    signal,
    defer,
  });

  const { query } = database;
  const trouble = neighbour({ url, token: tokens.trouble, signal });
  const world = { database, query, replicas, tokens, trouble, webhookUrl, effects, history, signal, shared: {} };
  const stopWitness = startWitness(history, { url, token: tokens.witness, signal });
  defer(stopWitness);
  const outsidersAreDone = startOutsiders({ effects, history, signal, defer });

  let open = 0;
  const sendOver = (ms, some) => {
    open += some.length;
    for (const [index, script] of some.entries()) {
      const caller = new Caller(script, { url, token: tokens.main, webhookUrl, history, signal });
      setTimeout(() => caller.run().then(() => open--), (ms * index) / some.length);
    }
  };
  /** A run that is stuck goes to the checker as it is, which says what is missing. */
  const whileMoving = async (isDone) => {
    const heard = () => history.streams.reduce((sum, { events }) => sum + events.length - 1, history.webhooks.length);
    for (let last, movedAt; !(await isDone()); await delay(200, undefined, { signal })) {
      if (last !== heard()) [last, movedAt] = [heard(), Date.now()];
      else if (Date.now() - movedAt > STANDSTILL) return;
    }
  };

  const canceled = new Set(scripts.filter((script) => script.cancelAtEvent).map(({ message }) => message));
  for (const wave of waves) {
    await whileMoving(() => open <= MOST_OPEN);
    const standby = wave.kind === "failover" ? await database.addStandby() : undefined;
    const early = wave.scripts.slice(0, Math.ceil(wave.scripts.length / 2));
    sendOver(LEAD_IN, early);
    const hasBegun = ({ message }) => effects.all.findLast((effect) => effect.message === message);
    await until("tasks to begin", () => early.filter(hasBegun).length > early.length * 0.7, signal);
    sendOver(TAIL, wave.scripts.slice(early.length));
    // A task waits for its version, so nobody would take over from the only replica that has that.
    const upgraded = wave.kind === "freeze" ? wave.victims.filter((index) => replicas[index].isUpgraded()) : [];
    const victims = wave.victims.filter((index) => upgraded.length > 1 || index !== upgraded[0]);
    const look = () => findBusy({ replicas, victims, effects, canceled });
    const busy = await until(`running work for the fault "${wave.kind}" to hit`, look, signal);
    const annoy = async (kind) => {
      const from = Date.now();
      await NUISANCES[kind]({ ...world, wave });
      history.nuisances.push({ kind, from, to: Date.now() });
    };
    const [fault] = await Promise.all([strike(wave, { ...world, ...busy, standby }), ...wave.nuisances.map(annoy)]);
    history.faults.push(fault);
    onFault(fault);
    for (const replica of replicas) replica.checkAlive();
  }
  stopWitness();
  // The schedule never stops, so only the ticks up to this time are waited for and judged.
  const ticksUntil = Date.now() + LAST_TICKS;
  const counts = `CASE agent WHEN 'ticker' THEN (record::json->>'createdAt')::numeric < ${ticksUntil} ELSE true END`;
  const left = `SELECT FROM errand.outbox UNION ALL SELECT FROM errand.tasks
    WHERE finished_at IS NULL AND ${counts} AND id NOT IN (SELECT task_id FROM errand.damaged) LIMIT 1`;
  const isQuiet = () => open === 0 && outsidersAreDone() && history.witness.every(({ to }) => to);
  await whileMoving(async () => isQuiet() && Date.now() > ticksUntil && (await query(left)).length === 0);
  for (const replica of replicas) replica.checkAlive();

  const scripted = "WHERE task_id IN (SELECT id FROM errand.tasks WHERE agent = 'chaos')";
  return structuredClone({
    ...history,
    neighbours: await query(`SELECT id, state, EXISTS (SELECT FROM errand.damaged WHERE task_id = id) AS aside
      FROM errand.tasks WHERE agent = 'neighbour'`),
    ticks: (await query(`SELECT id, state, record FROM errand.tasks WHERE agent = 'ticker' AND ${counts}`)).map(
      ({ id, state, record }) => {
        const { messageId } = JSON.parse(record);
        return { id, state, at: Date.parse(messageId.replace("schedule:second:", "")) };
      },
    ),
    // The row of a rate stays until its period is over.
    slots: await query("SELECT task_id AS task FROM errand.slots WHERE ends_at IS NULL"),
    warnings: replicas.flatMap(({ log }) => readFileSync(log, "utf8").match(/^\(node:\d+\).*/gm) ?? []),
    events: (
      await query(`SELECT task_id AS task, seq, body FROM errand.events ${scripted} ORDER BY task_id, seq`)
    ).flatMap(({ task, seq, body }) => decodeEvents(body, seq).map((event) => ({ task, seq: event.seq, body: event }))),
    journal: await query(
      `SELECT task_id AS task, position, body::json FROM errand.journal ${scripted} ORDER BY task_id, position`,
    ),
    effects: effects.all,
  });
}
