import { randomUUID } from "node:crypto";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { getTask, send, unexpected } from "../calls.mjs";
import { withConnections } from "../load.mjs";
import { atMost, figure } from "../report.mjs";
import { scratchFolder } from "../scratch.mjs";
import { withServer } from "../server-process.mjs";
import { checkTokens, withTokenStreams } from "../token-calls.mjs";
import { digestOf, textOf } from "../words.mjs";

/** How many earlier tasks `conversation()` returns by default. */
const REMEMBERED_TURNS = 100;

/**
 * The bytes of all files of a new store, after `fill` and a clean close. `fill` may resolve to a task's `{ id, text }`,
 * which a new server must then find in the store.
 */
async function sizeAfter(fill) {
  const folder = scratchFolder();
  const serving = (use) => {
    const useAndClose = async ({ url, close }) => {
      const result = await withConnections(url, 1, ([connection]) => use(connection, url));
      await close();
      return result;
    };
    return withServer("errand", useAndClose, { ERRAND_STORE: join(folder.path, "errand.db") });
  };
  try {
    const stored = await serving(fill);
    const files = readdirSync(folder.path, { recursive: true }).map((name) => statSync(join(folder.path, name)));
    if (stored) {
      const { artifacts } = await serving((connection) => getTask(connection, stored.id));
      const text = artifacts?.[0].parts.map((part) => part.text ?? "").join("");
      if (text !== stored.text) throw unexpected("the same text after a restart", artifacts);
    }
    return files.reduce((sum, { size }) => sum + size, 0);
  } finally {
    folder.remove();
  }
}

async function streamTokens(url, tokens) {
  const work = { seed: 0, tokens };
  const [stream] = await withTokenStreams(url, [work], (sendAll) => sendAll());
  return { id: checkTokens(stream), text: textOf(work) };
}

async function chat(connection, { turns, messageTokens, replyTokens }, remember) {
  const contextId = randomUUID();
  const said = [];
  let id;
  for (let turn = 0; turn < turns; turn++) {
    const text = textOf({ seed: 2 * turn, tokens: messageTokens });
    const reply = { seed: 2 * turn + 1, tokens: replyTokens };
    const parts = [{ text }, { data: { chat: { remember, reply } } }];
    const task = await send(connection, "TASK_STATE_COMPLETED", parts, { contextId });
    const [answer, { data }] = task.artifacts[0].parts;
    const digest = digestOf(remember ? said.slice(-2 * REMEMBERED_TURNS) : []);
    if (answer.text !== textOf(reply) || data.digest !== digest) {
      throw unexpected(`reply ${turn}, with the digest ${digest} of the conversation`, [data, answer]);
    }
    said.push(text, answer.text);
    id = task.id;
  }
  return { id, text: said.at(-1) };
}

export async function measure(plan) {
  const { tokens, megabytesAtMost, turns, messageTokens, replyTokens, timesAtMost } = plan;
  const empty = await sizeAfter(() => {});
  const streamed = await sizeAfter((_, url) => streamTokens(url, tokens));
  const plain = await sizeAfter((connection) => chat(connection, plan, false));
  const remembering = await sizeAfter((connection) => chat(connection, plan, true));

  const row = (label, bytes) => [label, figure(bytes / 1e6, 2)];
  return {
    title: "The size of the store",
    method: [
      "All files of a new SQLite store, after the work and a clean close. A new server must then read the last task's text from it.",
      `The tokens are short words, ${figure(textOf({ seed: 0, tokens }).length / 1e6, 2)} MB in all, which the agent gives as fast as it can.`,
      `Each turn of a chat is a task in one context, with a message of ${messageTokens} words and a reply of ${replyTokens}. What conversation() returns is checked.`,
    ],
    rows: [
      ["Work", "MB"],
      row("None", empty),
      row(`${figure(tokens)} tokens in one artifact`, streamed),
      row(`A chat of ${turns} turns`, plain),
      row("The same, with conversation() in each turn", remembering),
    ],
    targets: [
      atMost(`the store has at most # MB after ${figure(tokens)} short tokens`, megabytesAtMost, streamed / 1e6),
      atMost(
        `calling conversation() makes the store of a chat of ${turns} turns at most # times as large`,
        timesAtMost,
        remembering / plain,
      ),
    ],
  };
}
