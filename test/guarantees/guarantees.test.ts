/** Random sends, retries, answers, cancels, timers and crashes on a real store, held against the guarantees. */
import fc from "fast-check";
import { expect, test } from "vitest";
import { TaskFold } from "../../src/protocol/fold.ts";
import { isTerminal } from "../../src/protocol/states.ts";
import { allEvents } from "../support/records.ts";
import { ON_POSTGRES } from "../support/stores.ts";
import { CHUNKS, HOUR } from "./scripted-agent.ts";
import { World } from "./world.ts";

const pick = (list, index) => list[index % list.length];

const ACTIONS = {
  send(world, { script, which }) {
    const message = { messageId: `m${world.sends.length}`, role: "ROLE_USER", parts: [{ data: script }] };
    world.sends.push({ subject: pick(["ana", "bo"], which), message, script });
    world.send(world.sends.at(-1));
  },
  retry(world, { which }) {
    const send = pick([...world.sends, ...world.answers], which);
    if (send) world.send(send);
  },
  /** Answers the last question that the subscriber saw, which may be out of date. */
  answer(world, { which }) {
    const asked = world.sends.flatMap((send) => {
      const messages = (world.seen.get(send.id) ?? []).map(({ update }) => update.statusUpdate?.status.message);
      const question = messages.findLast((message) => message?.metadata?.questionId);
      return question ? [{ send, question }] : [];
    });
    const { send, question } = pick(asked, which) ?? {};
    if (!send) return;
    const { questionId, question: details } = question.metadata;
    const parts = [{ data: { approved: true, note: details.name } }];
    const message = {
      messageId: `a${world.answers.length}`,
      taskId: send.id,
      role: "ROLE_USER",
      parts,
      metadata: { questionId },
    };
    world.answers.push({ subject: send.subject, message });
    world.send(world.answers.at(-1));
  },
  cancel(world, { which }) {
    const send = pick(world.sends, which);
    const canceled = () => Object.assign(send, { canceled: true });
    if (send?.id)
      world.request(send.subject, (runtime, call) => runtime.operations.cancel(call, { id: send.id }), canceled);
  },
  advance: (world, { which }) => world.advance(pick([HOUR / 60, HOUR, 2 * HOUR], which)),
  crash: (world) => world.boot(),
  /** Chance seldom gets there. */
  async crashInStream(world) {
    world.streamsStall = true;
    ACTIONS.send(world, { script: ["stream"], which: 0 });
    await expect.poll(() => world.seen.get(world.sends.at(-1).id)?.at(-1)?.update).toHaveProperty("artifactUpdate");
    world.streamsStall = false;
    await world.boot();
  },
};

const action = fc.record({
  kind: fc.constantFrom("send", "send", "retry", "answer", "answer", "answer", "cancel", "advance", "crash", "crash"),
  script: fc.array(
    fc.constantFrom("step", "flaky", "all", "race", "sleep", "progress", "stream", "approve", "approve"),
    {
      minLength: 1,
      maxLength: 5,
    },
  ),
  which: fc.nat(20),
  thenTurns: fc.nat(12),
});

/** Every send is retried until it is answered, and time passes until every task has ended. */
async function runOut(world) {
  await Promise.all(world.sends.map((send) => world.send(send)));
  const { store, pending } = world.server;
  const records = () => Promise.all(world.sends.map(({ id }) => store.task(id)));
  while ((await records()).some(({ readyAt, wakeAt }) => readyAt !== undefined || wakeAt !== undefined)) {
    await world.advance(HOUR);
    await world.turns(5);
  }
  await Promise.all(pending);
}

async function checkTask(world, send, tally) {
  const { runtime, agent, store } = world.server;
  const as = (subject) => ({ agent, caller: { tenant: "default", subject, scopes: [] }, extensions: [] });
  const task = await runtime.operations.get(as(send.subject), { id: send.id });
  await expect(runtime.operations.get(as("stranger"), { id: send.id })).rejects.toMatchObject({
    code: "TASK_NOT_FOUND",
  });

  // What the subscriber saw across all crashes is the log, with no gap and no repeat, and the task is its fold.
  const seen = world.seen.get(send.id);
  const log = await allEvents(store, send.id, (await store.task(send.id)).seq);
  expect(seen.map(({ seq, update }) => ({ seq, update }))).toEqual(log.map(({ seq, update }) => ({ seq, update })));
  const fold = new TaskFold(seen[0].update.task);
  for (const { update } of seen) fold.apply(update);
  expect({ ...fold.task, history: task.history }).toEqual(task);

  const statuses = seen.flatMap(({ update }) => update.statusUpdate?.status ?? []);
  expect(statuses.filter(({ state }) => isTerminal(state))).toEqual([seen.at(-1).update.statusUpdate.status]);
  const progress = statuses.flatMap(({ message }) => message?.parts[0].text.match(/^progress.*/) ?? []);
  expect(progress).toEqual([...new Set(progress)]);
  const ids = task.history.map(({ messageId }) => messageId);
  expect(ids).toEqual([...new Set(ids)]);
  for (const { name, parts, metadata } of task.artifacts ?? []) {
    if (name === "result") continue;
    expect(metadata?.incomplete ? CHUNKS.join("").slice(0, parts[0].text.length) : CHUNKS.join("")).toBe(parts[0].text);
  }

  const { state, message } = task.status;
  tally[state] = (tally[state] ?? 0) + 1;
  if (send.canceled) expect(state).toBe("TASK_STATE_CANCELED");
  if (state === "TASK_STATE_FAILED") expect(message.parts[0].text).toContain("its server died 5 times");
  if (state !== "TASK_STATE_COMPLETED") return;
  const results = task.artifacts.at(-1).parts[0].data;
  const given = world.results.get(send.id) ?? [];
  // There a server may finish a task between its crash and the copy, when nobody hears of its results any more.
  expect(ON_POSTGRES ? results.slice(0, given.length) : results).toEqual(given);
  // A question has a result other than "late" exactly when the history has an answer, and one meant for it.
  const approvals = send.script.flatMap((kind, index) =>
    kind === "approve" ? [[`approve${index}`, results[index]]] : [],
  );
  const answered = approvals.filter(([, result]) => result !== "late");
  expect(answered.map(([, { note }]) => note)).toEqual(answered.map(([name]) => name));
  expect(task.history.flatMap(({ parts }) => parts[0].data?.note ?? [])).toEqual(answered.map(([name]) => name));
  tally.answered += answered.length;
  tally.late += approvals.length - answered.length;
}

test("the guarantees hold in any order of events", { timeout: 300_000 }, async () => {
  const tally = { answered: 0, late: 0, restartedStreams: 0 };
  const property = fc.asyncProperty(fc.array(action, { minLength: 10, maxLength: 30 }), async (actions) => {
    const world = new World();
    await world.boot();
    try {
      for (const { kind, thenTurns, ...details } of actions) {
        await ACTIONS[kind](world, details);
        await world.turns(thenTurns);
      }
      await runOut(world);
      expect(world.violations).toEqual([]);
      for (const send of world.sends) await checkTask(world, send, tally);
      for (const subject of ["ana", "bo"]) {
        const { runtime, agent } = world.server;
        const { totalSize } = await runtime.operations.list(
          { agent, caller: { tenant: "default", subject, scopes: [] } },
          {},
        );
        expect(totalSize).toBe(world.sends.filter((send) => send.subject === subject).length);
      }
      for (const events of world.seen.values()) {
        const starts = events.flatMap(({ update: { artifactUpdate: chunk } }) =>
          chunk?.append === false ? chunk.artifact.name : [],
        );
        tally.restartedStreams += starts.length - new Set(starts).size;
      }
    } finally {
      await world.stop();
    }
  });
  const examples = [[[{ kind: "crashInStream", thenTurns: 0 }]]];
  const seed = Number(process.env.SEED ?? 2030);
  await fc.assert(property, {
    seed,
    examples,
    numRuns: examples.length + Number(process.env.RUNS ?? (ON_POSTGRES ? 8 : 60)),
  });

  // The cases must reach what they are meant to. What an answer or a cancel meets depends on the store's pace, so it may take more.
  const aims = ["answered", "late", "restartedStreams", "TASK_STATE_COMPLETED", "TASK_STATE_CANCELED"];
  const missed = () => aims.filter((aim) => !tally[aim]);
  for (let more = 1; more <= 30 && missed().length > 0; more++)
    await fc.assert(property, { seed: seed + more, numRuns: 1 });
  expect(missed()).toEqual([]);
});
