/** What the caller, the operator and fate can do to a task. `which` picks among a move's variants. */
import { changeIdOf } from "../../../src/operator/actions.ts";
import { answerTo, MINUTE, wordsIn } from "./agents.ts";
import { CORRECTIONS } from "./mail.ts";
import { ROOT } from "./world.ts";

const pick = (list, which) => list[which % list.length];
const gistOf = (text) => text.toLowerCase().replace(/please |kindly /, "");
/** Long enough for every step to finish. */
const GRACE_MS = 5000;

function questionsOf({ id: taskId, status: { message } }) {
  const { questionId, question, questions } = message?.metadata ?? {};
  const listed = questions ?? (question ? [{ questionId, question, parts: [] }] : []);
  return listed.map(({ questionId, question: { url }, parts }) => ({
    taskId,
    questionId,
    url,
    words: wordsIn(JSON.stringify(message.parts.slice(...parts))),
  }));
}

async function onHeld(world, which, act) {
  const held = await world.store.held(world.server.ids);
  if (held.length > 0) await act(pick(held.sort(), which));
}

/**
 * An unfinished step that has no input of its own is known only by its name and order. A new step may delay it behind
 * another of that name. And if a kill cut it short it may have left no record, so nothing ties a new input to its key.
 */
function isOutOfScope({ kind, change: { how } }, unfinished) {
  const byOrder = unfinished.filter(({ hasOwnInput }) => !hasOwnInput);
  if (how === "input added") return byOrder.some(({ process }) => process.killed);
  return kind === "step" && how === "added" && byOrder.length > 0;
}

/** Sends a new event or correction, some twice at once, or an earlier one again. A killed server acknowledges nothing. */
function sendMail(world, program, name, which, send) {
  const { server, oracle } = world;
  const mail = oracle.mail(program, name);
  const isRepeat = which % 3 === 2 && mail.ids.length > 0;
  const id = isRepeat ? pick(mail.ids, which) : world.newId();
  if (isRepeat) world.count(name === CORRECTIONS ? "repeated corrections" : "repeated events");
  oracle.story.push(`  ${id} is sent to ${program} as one of ${name}`);
  const acknowledge = mail.send(id);
  for (let copies = which % 3 === 0 ? 2 : 1; copies > 0; copies--)
    world.request(send(id).then(() => server.alive && acknowledge()));
}

/** It goes to the URL if there is one, or else to the first task by its id. */
export function postEvent(world, program, name, which) {
  const { events } = world.server.runtime;
  const url = world.oracle.urls.get(`${program} ${name}`);
  sendMail(world, program, name, which, async (id) => {
    if (!url) return events.send(world.line[0], name, { id }, id);
    const headers = new Headers({ "content-type": "application/json", "idempotency-key": id });
    await events.post(await events.addressIn(url), { body: Buffer.from(JSON.stringify({ id })), headers });
  });
}

export const MOVES = {
  async look(world) {
    const task = await world.read(world.line.at(-1));
    // A held task names only the id of the question that it was showing, and still takes its answer.
    const { held, questionId } = task.status.message?.metadata ?? {};
    world.onScreen = held ? world.onScreen.filter((shown) => shown.questionId === questionId) : questionsOf(task);
  },

  /** What is on the screen may be out of date. */
  async answer(world, which) {
    if (world.onScreen.length === 0) await MOVES.look(world);
    const question = pick(world.onScreen.splice(0), which);
    if (!question) return;
    const { taskId, questionId, url, words } = question;
    const id = world.newId();
    world.oracle.story.push(`  ${id} answers "${words}"`);
    world.count(url ? "credentials" : "answers");
    if (url) {
      const [owner, token] = url.split("/").slice(-2);
      world.credentials.set(`secret-${id}-secret`, words);
      world.request(world.server.runtime.credentials.provide(owner, `secret-${id}-secret`, { token }));
    } else {
      world.request(world.send({ taskId, parts: [answerTo(words, which !== 11, id)], metadata: { questionId } }));
    }
  },

  /** The link may be out of date, or have been used. */
  answerLink(world, which) {
    if (world.links.size === 0) return;
    const { server, oracle } = world;
    const [url, words] = pick([...world.links].reverse(), which);
    const id = world.newId();
    oracle.story.push(`  ${id} answers "${words}" on its link`);
    world.linkAnswers.add(id);
    const { linkAnswers } = server.runtime;
    const answer = async () => {
      const isTaken = await linkAnswers.answer(await linkAnswers.linkIn(url), [answerTo(words, which !== 11, id)]);
      if (!server.alive) return;
      world.count(isTaken ? "answers by link" : "links refused");
      if (isTaken && world.usedLinks.has(url)) oracle.wrong("a link answered twice", words);
      if (isTaken) world.usedLinks.add(url);
    };
    world.request(answer());
  },

  async postEvent(world, which) {
    const [program, name] = pick([`${ROOT} a`, ...world.oracle.urls.keys()], which >> 1).split(" ");
    if (program === ROOT && (await world.read(world.line.at(-1))).status.state === "TASK_STATE_FAILED")
      world.count("events for a failed task");
    postEvent(world, program, name, which);
  },

  correct(world, which) {
    const fields = { taskId: world.line.at(-1), metadata: { correction: true } };
    sendMail(world, ROOT, CORRECTIONS, which, (id) => {
      // A repeat is the same message, also if its task has since been resumed.
      const first = world.corrections.get(id) ?? { ...fields, messageId: id, parts: [{ text: id }] };
      world.corrections.set(id, first);
      return world.send(structuredClone(first));
    });
  },

  advance: (world) => world.advanceTo(world.now + MINUTE),

  async kill(world) {
    if (world.server.busy) world.count("kills at work");
    await world.server.kill();
    await world.boot();
  },

  async shutDown(world, which) {
    if (world.server.busy) world.count("shutdowns at work");
    await world.server.shutDown(pick([0, GRACE_MS], which));
    await world.boot();
  },

  async deploy(world, which) {
    const { server } = world;
    await pick([() => server.shutDown(GRACE_MS), () => server.shutDown(0), () => server.kill()], which)();
    const version = server.version + 1;
    const changed = world.nodes.filter(({ change }) => change?.version === version);
    if (world.keepsOld) return world.boot(version);
    if (changed.some((node) => isOutOfScope(node, world.oracle.unfinished))) {
      world.count("deploys put off");
      return world.boot();
    }
    world.codeChanged ||= changed.length > 0;
    await world.boot(version);
  },

  /** By the caller, the operator or both at once, of the latest task or of the first. */
  async resume(world, which) {
    const id = which < 6 ? world.line.at(-1) : world.line[0];
    if ((await world.read(id)).status.state !== "TASK_STATE_FAILED") return;
    const byCaller = () => world.send({ parts: [{ data: { path: ROOT } }], referenceTaskIds: [id] });
    const byOperator = () => world.operator.resume(id);
    const resumers = pick([[byCaller], [byOperator], [byCaller, byOperator]], which);
    world.count(pick(["resumes by the caller", "resumes by the operator", "resumes by both"], which));
    if (id !== world.line.at(-1)) world.count("resumes of an earlier task");
    const heard = ({ id: successor }) => world.line.includes(successor) || world.line.push(successor);
    for (const resume of resumers) world.request(resume().then(heard));
  },

  async resumeChild(world, which) {
    const failed = [];
    for (const [path, ids] of world.oracle.tasks)
      for (const id of path === ROOT ? [] : ids)
        if ((await world.read(id)).status.state === "TASK_STATE_FAILED") failed.push({ path, id });
    if (failed.length === 0) return;
    const { path, id } = pick(failed, which);
    world.count("resumes of a child alone");
    world.oracle.resumedAlone.add(path);
    world.request(world.operator.resume(id));
  },

  release: (world, which) =>
    onHeld(world, which, (id) => {
      world.count("releases");
      world.request(world.operator.release(id));
    }),

  failHeld: (world, which) => onHeld(world, which, (id) => world.request(world.operator.fail(id, "Try a resume."))),

  /** The operator accepts other words, but never another amount, nor the words for something else. */
  accept: (world, which) =>
    onHeld(world, which, async (id) => {
      const { remedy } = await world.store.task(id);
      if (remedy?.kind !== "accept" || gistOf(remedy.was) !== gistOf(remedy.now)) return;
      world.count("changes accepted");
      world.oracle.accept(remedy);
      world.request(world.operator.accept(id, changeIdOf(remedy)));
    }),
};
