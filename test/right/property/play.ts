/** Plays one case to its end, and throws if the world has seen anything wrong. */
import { isTerminal } from "../../../src/protocol/states.ts";
import { recordingLog } from "../../support/server.ts";
import { MINUTE, turns } from "./agents.ts";
import { CORRECTIONS } from "./mail.ts";
import { MOVES, postEvent } from "./moves.ts";
import { withStore } from "./store.ts";
import { ROOT, World } from "./world.ts";

/** With no more failures, one resume should do. A question that timed out meanwhile may cost another. */
const MAX_RESUMES = 4;
const isHeld = ({ status }) => status.message?.metadata?.held === true;

export function play({ moves, ...setting }, count = () => {}) {
  const log = recordingLog();
  return withStore(log, async (store) => {
    const world = new World(setting, store, log, count);
    const { story, violations } = world.oracle;
    await world.boot();
    try {
      await begin(world);
      for (const { kind, after, turns: more, which } of moves) {
        await world.pass(after);
        await turns(more);
        await checkHolds(world);
        story.push(`${kind} ${which}`);
        await MOVES[kind](world, which);
      }
      await checkEnding(world, await runOut(world, moves.length));
      await checkTasks(world);
    } catch (error) {
      world.oracle.wrong("the case broke off", error.stack);
    } finally {
      await world.server.kill();
    }
    if (violations.length === 0) return;
    const errors = log.lines
      .filter(({ level }) => level === "error")
      .map(({ message, why, error }) => why ?? `${message} ${error?.message}`);
    throw new Error([violations[0], "", ...story.slice(0, 200), "", ...errors].join("\n"));
  });
}

async function begin(world) {
  for (const words of world.nodes.some(({ kind }) => kind === "conversation") ? ["Hello", "Hello again"] : []) {
    await world.send({ parts: [{ data: { words } }] });
    await world.pass();
  }
  world.line.push((await world.send({ parts: [{ data: { path: ROOT } }] })).id);
}

/** The failures stop, and everyone does what the task needs. Resolves to the last task of the line. */
async function runOut(world, which) {
  world.oracle.story.push("the failures stop");
  const remedies = ["release", "accept", "accept", "release"];
  const hasLimits = world.nodes.some(({ limit }) => limit);
  for (let resumes = 0, round = 0, waitedAt; round < 500; round++) {
    await world.pass();
    world.oracle.stopFailures();
    await checkHolds(world);
    const task = await world.read(world.line.at(-1));
    const timer = await world.nextTimer();
    await MOVES.look(world);
    if (task.status.state === "TASK_STATE_FAILED" && resumes++ < MAX_RESUMES) {
      world.oracle.story.push("resume");
      await MOVES.resume(world, (which + resumes) % 12);
    } else if (isTerminal(task.status.state)) return task;
    else if (timer < world.now + MINUTE / 10) await world.advanceTo(timer);
    else if (world.onScreen.length > 0 && round < 400)
      await MOVES[world.links.size > 0 && round % 2 === 0 ? "answerLink" : "answer"](world, 0);
    else if (round < 400 && postMissingEvents(world)) world.count("late events");
    else if (hasLimits && waitedAt !== world.events) {
      // A rate's period ends, and the sweep finds a grant that a kill has lost.
      waitedAt = world.events;
      await world.advanceTo(world.now + MINUTE);
    } else if (timer < world.now + 60 * MINUTE) await world.advanceTo(timer);
    else if (isHeld(task) && remedies.length > 0) {
      world.oracle.story.push(remedies.at(-1));
      await MOVES[remedies.pop()](world, round);
    } else return task;
  }
  throw new Error("The task never came to an end");
}

/** Posts one of each name that has none unread. So a task whose event was lost never completes. */
function postMissingEvents(world) {
  const { oracle } = world;
  const missing = [...oracle.urls.keys()]
    .map((key) => key.split(" "))
    .filter((address) => oracle.mail(...address).isAwaited);
  for (const [program, name] of missing) postEvent(world, program, name, 0);
  return missing.length > 0;
}

const mayHold = (world) => world.codeChanged || world.oracle.awaitedOutside;

async function checkHolds(world) {
  if (mayHold(world)) return;
  for (const id of await world.store.held(world.server.ids)) {
    const why = (await world.read(id)).status.message?.parts[0].text;
    // A kill under an older version leaves no record of whether the task had passed a patch.
    if (world.server.version > 0 && /passed patched .* another version ran it/.test(why)) world.codeChanged = true;
    else world.oracle.wrong("held for no reason", why);
  }
}

function checkEnding(world, task) {
  const { state, message } = task.status;
  if (state === "TASK_STATE_COMPLETED") {
    world.count("completed");
    const unread = message?.metadata?.unreadMessageIds ?? [];
    if (unread.length > 0) world.count("corrections reported unread");
    world.oracle.mail(ROOT, CORRECTIONS).close(unread);
    if (world.line.length > 1) world.count("completed after a resume");
    if (world.codeChanged) world.count("completed on other code");
    if (world.oracle.awaitedOutside) world.count("completed with outside awaits");
  } else if (isHeld(task) && mayHold(world)) {
    world.count(world.codeChanged ? "held on other code" : "held for outside awaits");
  } else if (state === "TASK_STATE_FAILED" && mayHold(world)) {
    // Where a replay is in doubt, so is the choice of the errors to try again.
    world.count("still failed");
  } else {
    world.oracle.wrong("never completed", `${state} ${message?.parts[0].text}`);
  }
}

/** The tasks that ran one program are one line, and the result of each that completed is right. */
async function checkTasks(world) {
  const { oracle } = world;
  for (const [path, ran] of oracle.tasks) {
    const ids = new Set([...ran, ...(path === ROOT ? world.line : [])]);
    const tasks = await Promise.all([...ids].map((id) => world.read(id)));
    const earlier = tasks.map(({ metadata }) => metadata?.resumedFrom);
    if (new Set(earlier).size < tasks.length) oracle.wrong("two lines of tasks", path);
    const level = ["", "children", "grandchildren"][path.split("/").length - 1];
    if (level) world.count(tasks.length > 1 ? `resumed ${level}` : level);
    for (const { id, status, artifacts } of tasks) {
      if (status.state !== "TASK_STATE_COMPLETED") continue;
      if (earlier.includes(id)) oracle.wrong("two lines of tasks", `${path} was resumed though it had completed`);
      oracle.completed(artifacts.at(-1).parts[0].data.run);
    }
  }
}
