// What the peers on Node share. It is copied beside each of them.
import { once } from "node:events";
import express from "express";

export const { MODEL_URL, ERRAND_URL } = process.env;
export const SCRIPT = JSON.parse(process.env.SCRIPT);
export const CARD_PATH = "/.well-known/agent-card.json";
export const ABOUT = { name: "tides", description: "Knows the tides" };

export async function listen() {
  const app = express();
  const server = app.listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  return { app, port, url: `http://127.0.0.1:${port}` };
}

/** `call(name)` sends one case to Errand, and resolves to `{ text, chunks, question, error }`. */
export async function report(url, call) {
  const seen = {};
  for (const name of SCRIPT.CASES) seen[name] = await call(name).catch((error) => ({ error: error.message }));
  console.log(`\nREPORT ${JSON.stringify({ url, seen })}`);
  process.stdin.on("close", () => process.exit()).resume();
}

/** The work of an agent that has no model. `out` publishes in the form of its SDK. */
export async function play(text, isAnswer, out) {
  if (text === "failure") throw new Error(SCRIPT.REASON);
  if (text === "question") return out.status("input-required", SCRIPT.QUESTION);
  const whole = isAnswer ? `High tide at ${text}` : SCRIPT.CHUNKS.join("");
  for (const [at, chunk] of (text === "stream" ? SCRIPT.CHUNKS : [whole]).entries()) {
    await new Promise((resolve) => setTimeout(resolve, 50));
    out.chunk(chunk, at > 0);
  }
  out.status("completed");
}

/** Calls with an SDK's client. `send(text, ids)` yields `{ ids, state, words, chunk }` for each event. */
export async function converse(name, send) {
  const seen = { text: "", chunks: 0 };
  const turn = async (text, sentIds) => {
    let paused;
    for await (const { ids, state, words, chunk } of send(text, sentIds)) {
      if (chunk) Object.assign(seen, { text: seen.text + chunk, chunks: seen.chunks + 1 });
      if (state === "failed") seen.error = words;
      if (state === "input-required") [seen.question, paused] = [words, ids];
    }
    return paused;
  };
  const paused = await turn(name, {});
  if (paused) await turn(SCRIPT.REPLY, paused);
  return seen;
}
