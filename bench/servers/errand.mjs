import { setTimeout as delay } from "node:timers/promises";
import { defineAgent, serve } from "../../dist/index.js";
import { startServer } from "../../dist/server/serve.js";
import { chunkAt } from "../chunks.mjs";
import { digestOf, generateTokens, textOf } from "../words.mjs";
import { reportToParent } from "./parent.mjs";

async function* count({ chunks, bytes }) {
  for (let index = 0; index < chunks; index++) yield chunkAt(index, bytes);
}

/** Each chunk is the time at which it was made, on the clock that all processes of a machine share. */
async function* stamps(count) {
  for (let index = 0; index < count; index++) {
    await delay(20);
    yield `${process.hrtime.bigint()} `;
  }
}

/** The question makes the answer replay every step. The result shows what they returned, and whether any ran again. */
async function takeSteps(task, steps) {
  let sum = 0;
  let ran = 0;
  for (let index = 0; index < steps; index++) sum += await task.step("count", () => ++ran);
  await task.ask("replay", "Replay?");
  return { data: { sum, ran } };
}

async function echoAfterSteps(task, { text, steps }) {
  let sum = 0;
  for (let step = 1; step <= steps; step++) sum += await task.step("count", () => step);
  return { data: { text, sum } };
}

/** Each does one thing `count` times, and returns the sum of 1 to `count` if every result was right. */
const LOOPS = {
  async pauses(task, count) {
    let sum = 0;
    for (let turn = 1; turn <= count; turn++) sum += Number((await task.ask("number", `Say ${turn}`)).text);
    return sum;
  },
  async races(task, count) {
    let sum = 0;
    for (let turn = 1; turn <= count; turn++) {
      sum += await Promise.race([task.step("count", () => turn), task.sleep("time limit", "1h")]);
    }
    return sum;
  },
  async children(task, count) {
    const children = Array.from({ length: count }, (_, index) => task.delegate("echo", "bench", String(index + 1)));
    return (await Promise.all(children)).reduce((sum, { text }) => sum + Number(text), 0);
  },
};

async function reportProgress(task, count) {
  for (let done = 1; done <= count; done++) await task.progress(`Finished item ${done}`);
  await task.ask("go on", "Go on?");
  return `Finished ${count} items`;
}

/** The digest shows the caller what `conversation()` returned, and has the same size without that call. */
async function chat(task, { remember, reply }) {
  const messages = remember ? await task.conversation() : [];
  return [{ text: textOf(reply) }, { data: { digest: digestOf(messages.map(({ parts }) => parts[0].text)) } }];
}

const agent = defineAgent({
  name: "Bench",
  description: "Echoes text, or does the work that a data part names",
  async run(task) {
    const { text, data } = task.input;
    if (!data) return text;
    if (data.fail) throw new Error(data.fail);
    if (data.pause) await task.ask("go on", "Go on?");
    if (data.chunks) await task.artifact("numbers", () => count(data));
    if (data.stamps) await task.artifact("stamps", () => stamps(data.stamps));
    if (data.tokens) await task.artifact("words", () => generateTokens(data));
    if (data.steps) return takeSteps(task, data.steps);
    if (data.echo) return echoAfterSteps(task, data.echo);
    if (data.loop) return { data: { sum: await LOOPS[data.loop](task, data.count) } };
    if (data.progress) return reportProgress(task, data.progress);
    if (data.computeMs) for (const end = performance.now() + data.computeMs; performance.now() < end; );
    if (data.waitMs) await task.step("wait", () => delay(data.waitMs));
    if (data.chat) return chat(task, data.chat);
  },
});

const options = {
  port: 0,
  consolePort: process.env.ERRAND_ADMIN_TOKEN && 0,
  ...JSON.parse(process.env.OPTIONS ?? "{}"),
};
const server = process.env.ALWAYS_REPLAY
  ? (await startServer(agent, options, { alwaysReplays: true })).server
  : await serve(agent, options);
const addresses = { url: server.localUrl, grpcAddress: server.grpcAddress, consoleUrl: server.consoleUrl };
reportToParent(addresses, () => server.close());
