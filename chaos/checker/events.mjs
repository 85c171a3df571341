/** The rules on events: the log is held against the script, and what callers and the receiver got against the log. */
import { isDeepStrictEqual } from "node:util";
import { COMPLETED, groupBy, isCorrection, signedIn, statusOf, textOf } from "./tasks.mjs";

const INPUT_REQUIRED = "TASK_STATE_INPUT_REQUIRED";

const upTo = (length) => [...Array(length).keys()];

/** The text of each artifact after the first `seq` events, by its id. */
function artifactsAt(log, seq) {
  const texts = {};
  for (const { update } of log.slice(0, seq)) {
    for (const { artifactId, parts } of update.task?.artifacts ?? []) texts[artifactId] = textOf(parts);
    const { artifact, append } = update.artifactUpdate ?? {};
    if (artifact) texts[artifact.artifactId] = (append ? texts[artifact.artifactId] : "") + textOf(artifact.parts);
  }
  return texts;
}

export function* brokenLog({ log, script, state }) {
  const misplaced = log.findIndex(({ seq }, index) => seq !== index + 1);
  if (misplaced >= 0) yield `its log has event ${log[misplaced].seq} where ${misplaced + 1} belongs`;
  if (!script) return;

  /** A task that did not complete has only the start of what its script says. */
  function* compare(what, found, planned, whole = state === COMPLETED) {
    if (!isDeepStrictEqual(found, whole ? planned : planned.slice(0, found.length)))
      yield `its log has the ${what} [${found}], and its script [${planned}]`;
  }
  const updates = log.filter((event) => !isCorrection(event)).map(({ update }) => update);
  const planned = (...kinds) => script.stages.flat().filter(({ kind }) => kinds.includes(kind));
  const names = (operations) => operations.map(({ name }) => name);

  const stages = updates.flatMap(signedIn).flatMap(({ stage }) => stage ?? []);
  yield* compare("stages", stages, upTo(script.stages.length));
  const questions = updates.map(statusOf).filter((status) => status?.state === INPUT_REQUIRED);
  yield* compare(
    "questions",
    names(questions.map(({ message }) => message.metadata.question)),
    names(planned("ask", "approve")),
  );

  const chunks = updates.flatMap(({ artifactUpdate }) => artifactUpdate ?? []);
  const artifacts = [...groupBy(chunks, ({ artifact }) => artifact.artifactId).values()];
  const closed = artifacts.flatMap((own) => own.filter(({ lastChunk }) => lastChunk).map(() => own[0].artifact));
  yield* compare("finished artifacts", names(closed), [...names(planned("artifact")), "result"]);
  for (const { name, chunks: length } of planned("artifact")) {
    // A stream that a fault has cut starts over.
    const attempts = [];
    for (const artifactUpdate of artifacts.find((own) => own[0].artifact.name === name) ?? []) {
      if (!artifactUpdate.append || attempts.length === 0) attempts.push([]);
      attempts.at(-1).push(...signedIn({ artifactUpdate }).map(({ chunk }) => chunk));
    }
    for (const attempt of attempts)
      yield* compare(`chunks of "${name}"`, attempt, upTo(length), state === COMPLETED && attempt === attempts.at(-1));
  }
}

/** A task has one caller, whose streams follow one another. Each starts with the Task, as of the last event it had. */
export function* brokenStreams({ log, streams }) {
  let last;
  for (const { after, events } of streams) {
    const [first, ...rest] = events;
    const resumedAt = last ?? after ?? first.seq;
    if (first.seq !== resumedAt) yield `a stream began at event ${first.seq}, and not at ${resumedAt}`;
    else if (!isTaskAt(log, first)) yield `a stream began with another Task than that as of event ${first.seq}`;
    last = first.seq;
    for (const { seq, update } of rest) {
      if (seq !== last + 1) yield `a stream had event ${seq} after ${last}`;
      else if (!isDeepStrictEqual(update, log[seq - 1]?.update)) yield `a stream's event ${seq} is not the log's`;
      last = seq;
    }
  }
  if (last !== log.length) yield `its streams got to event ${last ?? 0} of ${log.length}`;
}

function isTaskAt(log, { seq, update: { task } }) {
  const status = log
    .slice(0, seq)
    .map(({ update }) => statusOf(update))
    .findLast(Boolean);
  const artifacts = Object.fromEntries(
    (task?.artifacts ?? []).map(({ artifactId, parts }) => [artifactId, textOf(parts)]),
  );
  return isDeepStrictEqual([task?.status, artifacts], [status, artifactsAt(log, seq)]);
}

/** Delivery is at least once, so a repeat may come at any time. */
export function* brokenWebhooks({ log, webhooks }) {
  const due = [];
  let state;
  for (const { seq, update } of log.filter((event) => !isCorrection(event))) {
    const next = statusOf(update)?.state;
    if (update.artifactUpdate?.lastChunk || (next && next !== state) || next === INPUT_REQUIRED) due.push(seq);
    state = next ?? state;
  }
  const arrived = [...new Set(webhooks.map(({ seq }) => seq))];
  if (!isDeepStrictEqual(arrived, due))
    yield `webhooks first came for the events [${arrived}], and were due for [${due}]`;

  for (const { seq, update } of webhooks) {
    // A streamed artifact is pushed whole.
    const artifact = update.artifactUpdate?.artifact;
    const [got, logged] = artifact
      ? [textOf(artifact.parts), artifactsAt(log, seq)[artifact.artifactId]]
      : [update, log[seq - 1]?.update];
    if (!isDeepStrictEqual(got, logged)) yield `the webhook for event ${seq} differs from the log`;
  }
}
