/**
 * Agents that play a generated program. A call's `path` is its place in the tree, which is what makes it one logical
 * effect. Errand is told a path only where the program gives a step an input, or in what a question or a message says.
 */
import { setTimeout as delay, setImmediate as nextTurn } from "node:timers/promises";
import { prepareAgent } from "../../../src/agent/prepared-agent.ts";
import { withOlder } from "../../../src/agent/versions.ts";
import { LIMITS } from "./limits.ts";
import { CORRECTIONS } from "./mail.ts";

export const MINUTE = 60_000;
const NAMES = ["Front", "Middle", "Back"];

export async function turns(count) {
  for (let turn = 0; turn < count; turn++) await nextTurn();
}

/** An answer says which words it was given to. */
export const answerTo = (words, approved, id) => ({
  data: { approved, note: JSON.stringify({ words, approved, id }) },
});

/** `process` is what a restart loses or changes: the code's version, a cache, and a promise that all tasks share. */
export function agentsFor(world, process) {
  const agentAt = (name, level, version) => {
    const run = async (task) => {
      const { path, words } = task.input.data;
      if (path === undefined) return words;
      const witness = world.oracle.witness(task.id, path, process);
      if (world.keepsOld) witness.runsOn(version);
      await player({ world, process, version, task, witness, below: NAMES[level + 1]?.toLowerCase() })(
        world.programs.get(path),
        path,
      );
      return { data: { path, words, run: witness.returned() } };
    };
    return prepareAgent({
      name,
      description: "Plays a program",
      version: `${version}.0.0`,
      resume: true,
      steerable: true,
      run,
    });
  };
  const older = [...Array(world.keepsOld ? process.version : 0).keys()];
  return NAMES.map((name, level) =>
    withOlder(
      agentAt(name, level, process.version),
      older.map((version) => agentAt(name, level, version)),
    ),
  );
}

/**
 * No runtime can tell a step that comes or goes from a later one, of the same name and input, that has moved. So a new
 * step has a new name, and one that becomes another was only ever like a twin that is called along with it.
 */
function nameOf({ name, input, change, isTwin }, path) {
  if (isTwin) return `twin in ${path.slice(0, path.lastIndexOf("."))}`;
  const goes = change?.how === "renamed" || (change?.how === "input changed" && input !== "none");
  return goes && input !== "own" ? `old ${path}` : name;
}

function player({ world, process, version, task, witness, below }) {
  const changeOf = ({ change }) => (change && version >= change.version ? change.how : undefined);
  const isAbsent = (node) => changeOf(node) === "removed" || (node.change?.how === "added" && !changeOf(node));
  const retrying = ({ retries }) => ({ retries, backoff: MINUTE });
  const deadline = ({ hurried }) => (hurried ? { timeout: 1.5 * MINUTE } : {});
  /** Tells a `catch` further up which call has failed. */
  const blame = (path, error) => Object.assign(error, { path: error.path ?? path });
  const checked = (path, error) => {
    const thrower = /^(\S+) is down$/.exec(error.message)?.[1];
    if (thrower) witness.given(path, "error", thrower, path);
    return blame(path, error);
  };

  async function step(node, path, purpose = {}) {
    const change = changeOf(node);
    const name = change === "renamed" || change === "added" ? `new ${path}` : nameOf(node, path);
    const inputs = { own: { path }, shared: "shared", none: change === "input added" ? { path } : undefined };
    const isOther = change === "renamed" || (change === "input changed" && node.input !== "none");
    const input = change === "input changed" && isOther ? { path, changed: true } : inputs[node.input];
    const hasOwnInput = node.input === "own";
    const limits = LIMITS[node.limit];
    const work = async ({ idempotencyKey, signal }) => {
      const end = world.provider.begin(path, limits, process, signal);
      const outcome = witness.attempt(path, idempotencyKey, { ...purpose, fails: node.fails, isOther, hasOwnInput });
      await turns(node.turns);
      end();
      return outcome();
    };
    try {
      const result = await task.step(name, work, { ...retrying(node), ...limits, ...(input && { input }) });
      witness.result(path, result.path);
      witness.same(path, result.receipt);
      result.path = "overwritten by the agent";
    } catch (error) {
      throw checked(path, error);
    }
  }

  /** Resolves to what was asked and to whether the code may go ahead. */
  async function question(node, path, put) {
    const change = node.vague ? undefined : changeOf(node);
    const words = `${change === "words" ? "Please pay" : "Pay"} $${change === "amount" ? 733 : 103} to ${node.vague ? "them" : path}?`;
    try {
      const notify = ({ url, question }) => void world.links.set(url, wordsIn(question));
      const { approved, note, by } = await put(words, { ...deadline(node), ...(node.link && { notify }) });
      const answer = JSON.parse(note);
      if (node.link) witness.given(path, "answerer", by === "link", world.linkAnswers.has(answer.id));
      witness.answered(path, words, answer);
      witness.given(path, "decision", approved, answer.approved);
      return { words, answer, approved };
    } catch (error) {
      throw blame(path, error);
    }
  }

  async function readBack(node, path, handle) {
    witness.same(path, handle.id);
    if (node.read) witness.given(path, "artifact", (await handle.read()).text, `made by ${path}`);
  }

  const branches = (node, path) => node.parts.map((part, index) => play(part, `${path}.${index}`));
  /** Outside awaits and other code may rightly change how a race ends. */
  const report = (node, path, outcome) =>
    node.report && !isAbsent(node.report) && step(node.report, `${path}.report`, world.isSteady ? { outcome } : {});

  const plays = {
    step,
    cost: () => task.cost({ tokens: 1 }),
    progress: (_, path) => task.progress(`At ${path}`),

    async approve(node, path) {
      const { approved, ...payment } = await question(node, path, (...given) => task.approve(node.name, ...given));
      if (approved) await step(node.payment, `${path}.payment`, { payment });
    },
    ask: (node, path) => question(node, path, async (...given) => (await task.ask(node.name, ...given)).data),
    async auth(node, path) {
      const words = `Sign in for ${path}?`;
      witness.given(path, "credential", world.credentials.get(await task.requireAuth(node.name, words)), words);
    },
    async sleep(node, path) {
      const since = witness.firstCalled(path, world.now);
      await task.sleep(node.name, node.minutes * MINUTE);
      witness.given(path, "end of a sleep", world.now - since >= node.minutes * MINUTE, true);
    },
    async waitFor(node, path) {
      witness.hasUrl(node.name, await task.eventUrl(node.name));
      const read = witness.reads(path, node.name);
      // Without a signal, waits of one name may not overlap.
      const options = { timeout: "30d", signal: new AbortController().signal, ...deadline(node) };
      const event = await task.waitFor(node.name, options).catch((error) => {
        throw blame(path, error);
      });
      read([event.id]);
    },
    async messages(_, path) {
      const read = witness.reads(path, CORRECTIONS);
      read((await task.messages()).map(({ text }) => text));
    },
    async patch(node, path) {
      const hasPatch = version >= node.version;
      const side = hasPatch && task.patched(path) ? "fresh" : "old";
      if (hasPatch) world.count(`${side} sides of a patch`);
      if (node[side]) await play(node[side], `${path}.${side}`);
    },
    async conversation({ last }, path) {
      const messages = await task.conversation({ last });
      witness.same(path, JSON.stringify(messages));
      for (const { parts } of messages) parts.push({ text: "added by the agent" });
    },

    artifact: async (node, path) => readBack(node, path, await task.artifact(node.name, `made by ${path}`)),
    async stream(node, path) {
      async function* chunks({ idempotencyKey }) {
        const outcome = witness.attempt(path, idempotencyKey, { fails: node.fails });
        yield "made by ";
        await turns(node.turns);
        yield outcome().path;
      }
      const handle = await task.artifact(node.name, chunks, retrying(node)).catch((error) => {
        throw checked(path, error);
      });
      witness.streamed(handle.id);
      await readBack(node, path, handle);
    },

    async delegate(node, path) {
      const child = `${path}/child`;
      const words = changeOf(node) ? `Kindly see to ${child}!` : `See to ${child}!`;
      world.programs.set(child, node.program);
      let asked = 0;
      const onInput = async ({ text }) => {
        const id = `${path}.question${asked++}`;
        if (node.onInput === "answers after a step") await play(node.step, id);
        return node.onInput === "passes up" ? undefined : answerTo(wordsIn(text), true, id);
      };
      const options = node.onInput === "none" ? {} : { onInput };
      try {
        const { data } = await task.delegate(node.name, below, { data: { path: child, words } }, options);
        witness.given(path, "child's result", data.path, child);
        witness.said(path, data.words, words);
        witness.same(path, data.run);
      } catch (error) {
        throw blame(child, error);
      }
    },

    async outside({ what, lengths }, path) {
      const length = lengths[witness.runOfTask % lengths.length];
      if (what === "cache" && process.cache.has(path)) return;
      witness.awaitsOutside();
      if (what === "timer") await delay(length / 10);
      else if (what === "shared") await process.connection(length);
      else await turns(what === "cache" ? length + 1 : length);
      process.cache.add(path);
    },

    async sequence(node, path) {
      for (const [index, part] of node.parts.entries()) await play(part, `${path}.${index}`);
    },
    async loop({ body, together }, path) {
      if (together) await Promise.all([0, 1].map((index) => play(body, `${path}.${index}`)));
      else for (const index of [0, 1]) await play(body, `${path}.${index}`);
    },
    all: (node, path) => Promise.all(branches(node, path)),
    async allSettled(node, path) {
      const outcomes = await Promise.allSettled(branches(node, path));
      const failed = outcomes.find(({ status }) => status === "rejected");
      if (failed && node.rethrows) throw failed.reason;
      await report(node, path, outcomes.map(({ status }) => status).join());
    },
    async race(node, path) {
      const winner = await Promise.race(branches(node, path).map((branch, index) => branch.then(() => index)));
      await report(node, path, `${winner} won`);
    },
    async catch(node, path) {
      try {
        await play(node.body, `${path}.try`);
      } catch (error) {
        if (node.before) await play(node.before, `${path}.catch`);
        if (!isAbsent(node.fallback)) await step(node.fallback, `${path}.fallback`, { replaces: error.path });
      }
    },
  };

  function play(node, path) {
    return isAbsent(node) ? Promise.resolve() : plays[node.kind](node, path);
  }
  return play;
}

/** Of a question, without what Errand has put around them. */
export function wordsIn(text) {
  return /(Please pay|Pay|Sign in) [^?]*\?/.exec(text)?.[0];
}
