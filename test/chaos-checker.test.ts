import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { check } from "../chaos/checker/check.mjs";
import { brokenResumes } from "../chaos/checker/resumes.mjs";
import { ROOT } from "./support/process.ts";

const task = "t";
const signed = (run, at, fields) => [{ text: `${JSON.stringify({ run, at, ...fields })}\n` }];
const status = (state, message = undefined) => ({ state: `TASK_STATE_${state}`, ...(message && { message }) });
const turn = (...args) => ({ statusUpdate: { status: status(...args) } });
const piece = (name, parts, append, lastChunk = false) => ({
  artifactUpdate: { artifact: { artifactId: name, name, parts }, append, lastChunk },
});
const chunk = (run, at, number) => piece("report", signed(run, at, { chunk: number }), number > 0);
const effect = (run, at, what, name = undefined) => {
  return { task, run, pid: Number(run[0]), at, what, name, kind: name === "report" ? "artifact" : "step" };
};

const noted = (what, fields) => ({ ...effect("3.1", 305, what), ...fields });
const BANK = { concurrency: { key: "bank", max: 1 } };
const MAIL = { rate: { key: "mail", max: 1, per: 1000 } };

/** An attempt of a step with a limit, in a run of its own. Without `to` it never ended. */
function attempt({ effects }, limit, run, from, to = undefined) {
  effects.push({ ...effect(run, from, "begin", `limited ${run}`), ...limit });
  if (to) effects.push(effect(run, to, "end", `limited ${run}`));
}

function recorded({ journal, effects }, run, at) {
  effects.push(effect(run, at - 1000, "run"));
  journal.push({ task, body: { key: `step:limited ${run}#1`, at, value: { run } } });
}

const reportUnread = (history, ...unreadMessageIds) =>
  rewrite(history, 12, turn("COMPLETED", { metadata: { unreadMessageIds } }));
const noteOf = ({ effects }, kind) => effects.find(({ what }) => what === kind);

/** Process 1 is killed in a step and a stream, process 2 does both again and asks, and process 3 completes the task. */
function soundHistory() {
  const booked = { run: "2.1", at: 230 };
  const stages = [
    [
      { kind: "step", name: "book" },
      { kind: "artifact", name: "report", chunks: 2 },
    ],
    [{ kind: "ask", name: "confirm" }],
  ];
  const updates = [
    { task: { id: task, status: status("SUBMITTED"), history: [{ messageId: "m" }] } },
    turn("WORKING"),
    turn("WORKING", { parts: signed("1.1", 101, { stage: 0 }) }),
    chunk("1.1", 110, 0),
    chunk("2.1", 210, 0),
    chunk("2.1", 220, 1),
    piece("report", [{ text: "" }], true, true),
    turn("WORKING", { parts: signed("2.1", 250, { stage: 1 }) }),
    turn("INPUT_REQUIRED", { metadata: { question: { name: "confirm" } } }),
    turn("WORKING"),
    piece("result", signed("3.1", 310, { results: { book: booked, confirm: "yes" } }), false, true),
    turn("COMPLETED"),
  ];
  const events = updates.map((update, index) => ({ task, seq: index + 1, body: { update } }));
  events[9].body.answer = { messageId: "m confirm", parts: [{ text: "yes" }] };
  const seen = (...seqs) => seqs.map((seq) => ({ task, seq, update: structuredClone(updates[seq - 1]) }));
  const asOf4 = { status: updates[2].statusUpdate.status, artifacts: [updates[3].artifactUpdate.artifact] };
  const report = piece(
    "report",
    [...signed("2.1", 210, { chunk: 0 }), ...signed("2.1", 220, { chunk: 1 })],
    false,
    true,
  );
  return {
    scripts: [{ message: "m", stages }],
    faults: [{ kind: "kill", pid: 1, from: 150, to: 400 }],
    acks: [
      { kind: "task", message: "m", task },
      { kind: "answer", message: "m confirm", task },
    ],
    refusals: [],
    posts: [0, 0, 1].map((number) => ({ message: "m", number, status: 200 })),
    decisions: [
      { message: "m", approved: true, status: 200 },
      { message: "m", approved: false, status: 409 },
    ],
    ticks: [1000, 9000].map((at) => ({ id: `tick ${at}`, at, state: "TASK_STATE_COMPLETED" })),
    slots: [],
    witness: [{ state: "TASK_STATE_COMPLETED" }],
    neighbours: [
      { id: "quiet", state: "TASK_STATE_COMPLETED", aside: false },
      { id: "killer", state: "TASK_STATE_FAILED", aside: false },
      { id: "broken", state: "TASK_STATE_WORKING", aside: true },
    ],
    poisoned: ["killer"],
    damaged: ["broken"],
    warnings: [],
    streams: [
      { task, events: seen(1, 2, 3, 4) },
      {
        task,
        after: 4,
        events: [{ seq: 4, update: { task: structuredClone(asOf4) } }, ...seen(5, 6, 7, 8, 9, 10, 11, 12)],
      },
    ],
    webhooks: [...seen(1, 2), { task, seq: 7, update: report }, ...seen(9, 10, 11, 12)],
    effects: [
      effect("1.1", 100, "run"),
      effect("1.1", 102, "begin", "book"),
      effect("1.1", 102, "begin", "report"),
      effect("2.1", 200, "run"),
      effect("2.1", 202, "begin", "book"),
      effect("2.1", 202, "begin", "report"),
      effect("2.1", 230, "end", "book"),
      effect("2.1", 240, "end", "report"),
      effect("3.1", 300, "run"),
      noted("subscribed", { url: "/events/1" }),
      ...[0, 0, 1].map((place) => noted("events", { place, got: { message: "m", number: place } })),
      noted("notified", { url: "/approvals/1", key: "k" }),
      noted("decided", { approved: true, by: "link" }),
    ],
    events,
    journal: [
      { task, position: 0, body: { key: "start", at: 90 } },
      { task, position: 1, body: { key: "step:book#1", at: 231, value: booked } },
      { task, position: 2, body: { key: "artifact:report#1", at: 241, value: "report" } },
    ],
  };
}

function checkWith(change) {
  const history = soundHistory();
  change(history);
  return check(history);
}

const rewrite = (history, seq, update) => Object.assign(history.events[seq - 1].body, { update });
const append = ({ events }, update) => events.push({ task, seq: events.length + 1, body: { update } });
const setVersions = ({ effects }, ...versions) =>
  versions.map((version, index) => Object.assign(effects[3 * index], { version }));
const swap = (list, at) => list.splice(at, 2, list[at + 1], list[at]);

const HARMLESS = {
  "a step and a stream that a kill cut, and that ran again": () => {},
  "a repeated acknowledgement": ({ acks }) => acks.push(acks[0]),
  "a webhook that comes again, late": ({ webhooks }) => webhooks.push(webhooks[1]),
  "a step that an overtaken runner begins, and cannot record": ({ effects }) =>
    effects.push(effect("4.1", 160, "run"), effect("4.1", 500, "begin", "book")),
  "an answer on a link whose reply was lost": ({ decisions }) => Object.assign(decisions[0], { status: 409 }),
  "a slot that is taken over from a killed holder": (history) => {
    attempt(history, BANK, "1.2", 140);
    attempt(history, BANK, "2.2", 200, 220);
  },
  "attempts a period apart": (history) => {
    attempt(history, MAIL, "2.2", 2000, 2010);
    attempt(history, MAIL, "3.2", 3000, 3010);
  },
  "a task of the second version that moves when its replica is killed": (history) =>
    setVersions(history, "2.0.0", "1.0.0"),
  "a run that was frozen before its first line": ({ effects, faults }) => {
    effects.push(effect("4.1", 6000, "run"), effect("4.1", 6001, "begin", "book"));
    for (const name of ["book", "report"])
      effects.push(effect("4.0", 50, "begin", name), effect("4.0", 6000, "end", name));
    faults.push({ kind: "freeze", pid: 4, from: 160, to: 6000 });
  },
};

test.each(Object.entries(HARMLESS))("passes %s", (_name, change) => {
  expect(Object.values(checkWith(change)).flat()).toEqual([]);
});

/** For each rule, what it must say of each change. */
const BROKEN = {
  "Nothing acknowledged is lost": {
    "t was acknowledged, and is not in the store": (history) => Object.assign(history, { events: [], journal: [] }),
    'the answer "m confirm", which is not in its log': ({ events }) => delete events[9].body.answer,
    'the correction "c", which is not in its log': ({ acks }) => acks.push({ kind: "correction", message: "c", task }),
    "t was canceled, and is TASK_STATE_COMPLETED": ({ acks }) => acks.push({ kind: "cancel", task }),
    "n was given t, another message's task": ({ acks }) => acks.push({ kind: "task", message: "n", task }),
    "n was never acknowledged": ({ scripts }) => scripts.push({ message: "n", stages: [] }),
    "m: not found": ({ refusals }) => refusals.push({ message: "m", why: "not found" }),
  },
  "No message takes effect twice": {
    "m made the tasks t and u": ({ events }) => events.push({ ...events[0], task: "u" }),
    'took the answer "m confirm" 2 times': ({ events }) => Object.assign(events[1].body, events[9].body),
  },
  "No recorded step runs again": {
    'run 3.1 began "book" after it was recorded': ({ effects }) => effects.push(effect("3.1", 301, "begin", "book")),
    'run 4.1 began "report" after it was recorded': ({ effects }) =>
      effects.push(effect("4.1", 280, "run"), effect("4.1", 281, "begin", "report")),
    'run 2.1 began "book" 2 times': ({ effects }) => effects.push(effect("2.1", 205, "begin", "book")),
    "step:book#1 is recorded 2 times": ({ journal }) => journal.push(journal[1]),
    'another result of "book"': ({ journal }) => journal[1].body.value.at++,
  },
  "A resume does nothing twice": {
    "has 0 successors": ({ scripts }) => Object.assign(scripts[0], { fails: true }),
  },
  "The log is whole and in order": {
    "event 3 where 2 belongs": ({ events }) => events.splice(1, 1),
    "the stages [0,0]": (history) => rewrite(history, 8, turn("WORKING", { parts: signed("2.1", 250, { stage: 0 }) })),
    "the questions []": (history) => rewrite(history, 9, turn("WORKING")),
    "the finished artifacts [result]": (history) => rewrite(history, 7, turn("WORKING")),
    'the chunks of "report" [0], and': (history) => rewrite(history, 6, turn("WORKING")),
    'the chunks of "report" [0,1,1]': (history) => rewrite(history, 8, chunk("2.1", 225, 1)),
    'the chunks of "report" [1]': (history) => rewrite(history, 4, chunk("1.1", 110, 1)),
  },
  "Streams show the log": {
    "event 7 after 5": ({ streams }) => streams[1].events.splice(2, 1),
    "event 4 after 4": ({ streams }) => streams[0].events.push(streams[0].events[3]),
    "event 2 after 3": ({ streams }) => swap(streams[0].events, 1),
    "began at event 4, and not at 3": ({ streams }) => streams[0].events.pop(),
    "another Task than that as of event 4": ({ streams }) => streams[1].events[0].update.task.artifacts.pop(),
    "event 4 is not the log's": (history) => rewrite(history, 4, chunk("1.1", 111, 0)),
    "got to event 11 of 12": ({ streams }) => streams[1].events.pop(),
  },
  "Webhooks arrive, and in order": {
    "the events [1,2,7,9,10,11], and": ({ webhooks }) => webhooks.pop(),
    "the events [1,2,9,7,10,11,12], and": ({ webhooks }) => swap(webhooks, 2),
    "event 7 differs from the log": ({ webhooks }) => webhooks[2].update.artifactUpdate.artifact.parts.pop(),
    "event 12 differs from the log": ({ webhooks }) => Object.assign(webhooks[6], { update: turn("FAILED") }),
  },
  "Each task ends once": {
    "it has 0 terminal states": ({ events }) => events.pop(),
    "it has 2 terminal states": (history) => append(history, turn("CANCELED")),
    "it ended at event 12, and its log goes on": (history) => append(history, chunk("3.1", 320, 1)),
    "it ended as TASK_STATE_FAILED": (history) => rewrite(history, 12, turn("FAILED")),
    "it ended as TASK_STATE_CANCELED": (history) => rewrite(history, 12, turn("CANCELED")),
  },
  "No stale runner writes": {
    // Made before the take-over, so only its place in the log gives it away.
    "run 1.1 wrote event 6 after run 2.1": (history) => rewrite(history, 6, chunk("1.1", 120, 1)),
    // In its right place, so only its time does.
    "run 1.1 wrote event 4 after run 2.1": (history) => rewrite(history, 4, chunk("1.1", 205, 0)),
    "run 1.1 wrote step:book#1 after run 2.1": ({ journal }) => Object.assign(journal[1].body.value, { run: "1.1" }),
    "run 9.1, which never began": (history) => rewrite(history, 4, chunk("9.1", 110, 0)),
  },
  "Each event is read once": {
    "the events [0,1], and [0,1,2] were": ({ posts }) => posts.push({ message: "m", number: 2, status: 200 }),
    "the events [0,1,1], and": ({ effects }) =>
      effects.push(noted("events", { place: 2, got: { message: "m", number: 1 } })),
    "the events [0,1], and [1,0] were": ({ posts }) => posts.reverse(),
    "read 0 of its events changed": (history) => noteOf(history, "events").got.number++,
    "it read an event for n": (history) => Object.assign(noteOf(history, "events").got, { message: "n" }),
    "event 0 got the status 410": ({ posts }) => Object.assign(posts[0], { status: 410 }),
    "2 URLs for one event": ({ effects }) => effects.push(noted("subscribed", { url: "/events/2" })),
  },
  "No correction is dropped": {
    "the corrections [] and reported [], and [c]": ({ acks }) => acks.push({ kind: "correction", message: "c", task }),
    "the corrections [c] and reported [c], and [c]": (history) => {
      history.acks.push({ kind: "correction", message: "c", task });
      history.effects.push(noted("corrections", { place: 0, got: ["c"] }));
      reportUnread(history, "c");
    },
    "the corrections [d,c] and reported [], and [c,d]": ({ acks, effects }) => {
      acks.push(...["c", "d"].map((message) => ({ kind: "correction", message, task })));
      effects.push(noted("corrections", { place: 0, got: ["d", "c"] }));
    },
    "read 0 of its corrections changed": ({ effects }) =>
      effects.push(...[[], ["c"]].map((got) => noted("corrections", { place: 0, got }))),
  },
  "A link decides once": {
    "took 2 answers": ({ decisions }) => Object.assign(decisions[1], { status: 200 }),
    "gave the status 404": ({ decisions }) => Object.assign(decisions[1], { status: 404 }),
    "nobody had answered": ({ decisions }) => decisions.splice(0),
    "another decision": (history) => Object.assign(noteOf(history, "decided"), { approved: false }),
    "not by the link": (history) => Object.assign(noteOf(history, "decided"), { by: "main" }),
    "2 different notices": ({ effects }) => effects.push(noted("notified", { url: "/approvals/1", key: "l" })),
  },
  "Limits hold, and no slot leaks": {
    '2 attempts had "bank" at 2050': (history) => {
      attempt(history, BANK, "2.2", 2000, 2100);
      attempt(history, BANK, "3.2", 2050, 2150);
    },
    // Before the kill, the holder still counts.
    '2 attempts had "bank" at 145': (history) => {
      attempt(history, BANK, "1.2", 140);
      attempt(history, BANK, "2.2", 145, 220);
    },
    // An outage of the database excuses no attempt whose result was recorded.
    '2 attempts had "bank" at 3050': (history) => {
      history.faults.push({ kind: "database", from: 2900, to: 3200 });
      attempt(history, BANK, "2.2", 3000, 3100);
      attempt(history, BANK, "3.2", 3050, 3150);
      for (const run of ["2.2", "3.2"]) recorded(history, run, 3300);
    },
    '2 attempts had "mail" at 2900': (history) => {
      attempt(history, MAIL, "2.2", 2000, 2010);
      attempt(history, MAIL, "3.2", 2900, 2910);
    },
    "t still has a slot": ({ slots }) => slots.push({ task }),
  },
  "Each tick is one task": {
    "has 2 tasks": ({ ticks }) => ticks.push({ ...ticks[0], id: "twin" }),
    "is TASK_STATE_WORKING": ({ ticks }) => Object.assign(ticks[0], { state: "TASK_STATE_WORKING" }),
    "no tick ran after the last fault": ({ faults }) => Object.assign(faults[0], { to: 9500 }),
  },
  "A task stays on its version": {
    "from version 1.0.0 to 2.0.0": (history) => setVersions(history, "1.0.0", "2.0.0"),
    "from version 2.0.0 to 1.0.0": (history) => {
      setVersions(history, "2.0.0", "1.0.0");
      history.faults.pop();
    },
  },
  "The witness is served": {
    "got no answer": ({ witness }) => witness.push({}),
    "sent nothing": ({ witness }) => witness.pop(),
  },
  "A fault stays with its task": {
    "quiet is TASK_STATE_FAILED": ({ neighbours }) => Object.assign(neighbours[0], { state: "TASK_STATE_FAILED" }),
    "quiet was set aside": ({ neighbours }) => Object.assign(neighbours[0], { aside: true }),
    "is not set aside": ({ neighbours }) => Object.assign(neighbours[2], { aside: false }),
  },
  "No replica prints a warning": {
    DeprecationWarning: ({ warnings }) => warnings.push("(node:1) DeprecationWarning"),
  },
  "Each fault hit running work": {
    "there was no fault": ({ faults }) => faults.pop(),
    "(kill) hit no step": ({ effects }) => effects.push(effect("1.1", 140, "end", "book")),
    "(kill) hit no stream": ({ faults }) => Object.assign(faults[0], { pid: 3 }),
    "(restart) hit no step": ({ faults }) => faults.push({ kind: "restart", pid: 2, from: 260, to: 290 }),
    "(database) hit no step": ({ faults }) => faults.push({ kind: "database", from: 160, to: 190 }),
    // It was too short for a lock to run out.
    "(freeze) hit no step": ({ faults, effects }) => {
      faults[0].kind = "freeze";
      effects.push(effect("1.1", 400, "end", "book"), effect("1.1", 400, "end", "report"));
    },
  },
};

const cases = Object.entries(BROKEN).flatMap(([rule, changes]) => Object.entries(changes).map((one) => [rule, ...one]));

test.each(cases)("%s: finds %s", (rule, finding, change) => {
  expect(checkWith(change)[rule]).toContainEqual(expect.stringContaining(finding));
});

test("every rule has a history that breaks it", () => {
  expect(Object.keys(BROKEN)).toEqual(Object.keys(check(soundHistory())));
});

test("the checker imports only its own files and Node's", () => {
  const folder = join(ROOT, "chaos/checker");
  const imports = readdirSync(folder).flatMap((name) =>
    Array.from(readFileSync(join(folder, name), "utf8").matchAll(/(?:from |import\(?\s?)"(.+?)"/g), ([, path]) => path),
  );
  expect(imports).toContain("./tasks.mjs");
  expect(imports.filter((path) => !/^(node:\w+|\.\/\w+\.mjs)$/.test(path))).toEqual([]);
});

test.each([
  ["nothing", () => {}, undefined],
  ["a second successor", ({ tasks }) => tasks.push({ ...tasks[1], id: "third" }), /has 2 successors/],
  ["another successor for one caller", ({ acks }) => acks.push({ ...acks[0], task: "third" }), /told of 2/],
  ["a new key", ({ tasks }) => Object.assign(tasks[1].effects[0], { key: "k3" }), /bob was paid under 2 keys/],
  ["a shared key", ({ tasks }) => Object.assign(tasks[0].effects[0], { key: "k2" }), /k2 paid two payees/],
  ["a repeat", ({ tasks }) => tasks[1].effects.push(tasks[0].effects[0]), /alice's finished payment ran again/],
  ["a swap", ({ tasks }) => Object.assign(tasks[0].effects[1], { paid: "bob" }), /alice's branch got bob's/],
  [
    "a question",
    ({ tasks }) => tasks[1].log.push({ update: turn("INPUT_REQUIRED", { metadata: { questionId: "q" } }) }),
    /asked a question again/,
  ],
])("in a resume, the checker finds %s", (_, change, violation) => {
  const pay = (payee, key) => ({ what: "pay", payee, key });
  const script = { fails: true, stages: [[{ payees: [{ payee: "alice" }, { payee: "bob" }] }]] };
  const effects = [pay("alice", "k1"), { what: "receipt", payee: "alice", paid: "alice" }, pay("bob", "k2")];
  const tasks = [
    { id: "first", message: "m", script, effects },
    { id: "second", resumedFrom: "first", effects: [pay("bob", "k2")], log: [] },
  ];
  const acks = [{ kind: "resume", message: "m resume 1", task: "second" }];
  change({ tasks, acks });
  expect([...brokenResumes(tasks, { acks })]).toEqual(violation ? [expect.stringMatching(violation)] : []);
});
