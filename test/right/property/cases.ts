/** Generates a case: an agent's program, as a tree, and the moves that the world makes while it runs. */
import fc from "fast-check";

const weighted = (...pairs) =>
  fc.oneof(...pairs.filter(([weight]) => weight > 0).map(([weight, arbitrary]) => ({ weight, arbitrary })));
const oneOf = fc.constantFrom;
const node = (kind, fields = {}) => fc.record({ kind: fc.constant(kind), ...fields }, { noNullPrototype: true });
const rarely = oneOf(false, false, false, true);

/** There are few names, so that branches share them. */
const name = oneOf("a", "a", "a", "b");
/** An effect takes `turns` of the event loop, and its first `fails` attempts throw. */
const effect = { name, turns: oneOf(0, 0, 1, 3, 8, 20), fails: oneOf(0, 0, 0, 0, 1, 1, 2), retries: oneOf(0, 0, 0, 1) };

/**
 * With `outside`, it awaits things that are no operations. With `changes`, later versions of the code differ, and with
 * `patches` they do so behind `task.patched`. With `mail`, it reads events and corrections, and sends links.
 */
function programs({ outside, changes, patches, mail, limits }) {
  const change = (...ways) =>
    changes
      ? weighted([3, fc.constant(undefined)], [1, fc.record({ how: oneOf(...ways), version: oneOf(1, 1, 2) })])
      : fc.constant(undefined);
  const input = oneOf("none", "none", "none", "own", "own", "shared");
  const limit = limits ? oneOf(undefined, "concurrency", "concurrency", "rate", "both") : fc.constant(undefined);
  const step = node("step", {
    ...effect,
    input,
    limit,
    change: change("input added", "input changed", "renamed", "added"),
  });
  const failing = step.map((one) => ({ ...one, fails: one.retries + 1 }));
  const twin = node("step", {
    ...effect,
    isTwin: oneOf(true),
    input: oneOf("none"),
    change: change("input added", "renamed"),
  });
  const question = { name, vague: rarely, hurried: rarely, change: change("words", "amount") };
  const aside = weighted(
    [1, node("cost", { change: change("added", "removed") })],
    [1, node("progress", { change: change("added", "removed") })],
    [
      outside ? 4 : 0,
      node("outside", {
        what: oneOf("turns", "turns", "timer", "cache", "cache", "shared"),
        lengths: fc.array(oneOf(0, 1, 4, 12, 30), { minLength: 2, maxLength: 3 }),
      }),
    ],
  );
  const link = mail ? fc.boolean() : fc.constant(false);
  const approve = node("approve", { ...question, link, payment: node("step", { ...effect, input }) });
  const side = fc.option(weighted([3, step], [1, approve]), { nil: undefined, freq: 4 });
  const leaf = weighted(
    [10, step],
    [mail ? 7 : 0, node("waitFor", { name, hurried: rarely })],
    [mail ? 5 : 0, node("messages")],
    [patches ? 6 : 0, node("patch", { version: oneOf(1, 1, 1, 2, 0), old: side, fresh: side })],
    [changes ? 2 : 0, node("all", { parts: fc.tuple(twin, twin) })],
    [outside ? 6 : 3, aside],
    [mail ? 5 : 3, approve],
    [1, node("ask", question)],
    [1, node("auth", { name })],
    [1, node("sleep", { name, minutes: oneOf(1, 2) })],
    [1, node("artifact", { name, read: fc.boolean() })],
    [1, node("stream", { ...effect, read: fc.boolean() })],
    [1, node("conversation", { last: oneOf(1, 2) })],
  );

  /** `child` generates the programs that this one may delegate to. */
  const tree = (depth, child) => {
    const onInput = oneOf("none", "none", "answers", "answers after a step", "passes up");
    const delegate = child && node("delegate", { name, program: child, onInput, step, change: change("words") });
    const simple = weighted([8, leaf], [child ? 1 : 0, delegate]);
    if (depth === 0) return simple;
    const part = tree(depth - 1, child);
    const several = (of) => fc.array(of, { minLength: 2, maxLength: 3 });
    const uneven = node("sequence", { parts: fc.tuple(weighted([2, aside], [1, part]), step) });
    const parts = several(weighted([2, part], [1, uneven]));
    const report = fc.option(step, { nil: undefined, freq: 2 });
    return weighted(
      [depth > 1 ? 2 : 8, simple],
      [4, node("sequence", { parts: several(part) })],
      [4, node("all", { parts })],
      [1, node("allSettled", { parts, report, rethrows: fc.boolean() })],
      [1, node("race", { parts, report })],
      [1, node("loop", { body: part, together: fc.boolean() })],
      [
        2,
        node("catch", {
          body: weighted([1, part], [1, failing]),
          before: fc.option(leaf, { nil: undefined, freq: 2 }),
          fallback: step,
        }),
      ],
    );
  };
  const child = weighted(
    [2, tree(1, tree(1))],
    [1, node("delegate", { name, program: tree(1), onInput: oneOf("none") })],
  );
  const top = weighted([3, tree(2, child)], [1, tree(3, child)]);
  // What follows makes the code act on all that it has been given.
  return node("sequence", { parts: fc.tuple(top, tree(0, child)) });
}

function moves({ changes, patches, mail }) {
  const kind = weighted(
    [4, oneOf("answer")],
    [4, oneOf("kill")],
    [1, oneOf("shutDown")],
    [3, oneOf("resume")],
    [2, oneOf("look", "advance")],
    [changes || patches ? 4 : 0, oneOf("deploy")],
    [mail ? 14 : 0, oneOf("postEvent", "postEvent", "correct", "correct", "answerLink")],
    [2, oneOf("release", "accept", "failHeld", "resumeChild")],
  );
  // A move comes after so many commits and effects, or sooner if the server has nothing left to do.
  const after = oneOf(0, 1, 2, 3, 4, 5, 6, 8, 12, 20, 1000, 1000, 1000);
  const move = fc.record({ kind, after, turns: fc.nat(3), which: fc.nat(11) }, { noNullPrototype: true });
  return fc.array(move, { maxLength: 14, size: "max" });
}

/** With `keepsOld`, each deploy goes on serving the versions before it. */
const casesWith = (traits) =>
  fc.record(
    { program: programs(traits), moves: moves(traits), keepsOld: fc.constant(traits.keepsOld) },
    { noNullPrototype: true },
  );

export const cases = weighted(
  [4, casesWith({})],
  [3, casesWith({ outside: true })],
  [3, casesWith({ changes: true })],
  [1, casesWith({ outside: true, changes: true })],
  [3, casesWith({ mail: true })],
  [1, casesWith({ mail: true, outside: true, changes: true })],
  [2, casesWith({ limits: true })],
  [2, casesWith({ patches: true })],
  [1, casesWith({ changes: true, keepsOld: true })],
  [1, casesWith({ mail: true, limits: true, patches: true })],
);

/** The node and all that are below it. */
export function nodesOf(value) {
  if (typeof value !== "object" || value === null) return [];
  return [...(value.kind ? [value] : []), ...Object.values(value).flatMap(nodesOf)];
}
