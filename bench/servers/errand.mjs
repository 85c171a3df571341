import { setTimeout as delay } from "node:timers/promises";
import { defineAgent, serve } from "../../dist/index.js";
import { chunkAt } from "../chunks.mjs";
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

const agent = defineAgent({
  name: "Bench",
  description: "Echoes text, or pauses, streams or takes steps when a data part says so",
  async run(task) {
    const { text, data } = task.input;
    if (!data) return text;
    if (data.pause) await task.ask("go on", "Go on?");
    if (data.chunks) await task.artifact("numbers", () => count(data));
    if (data.stamps) await task.artifact("stamps", () => stamps(data.stamps));
    if (data.steps) return takeSteps(task, data.steps);
  },
});

const server = await serve(agent, { port: 0, consolePort: process.env.ERRAND_ADMIN_TOKEN && 0 });
reportToParent({ url: server.localUrl, grpcAddress: server.grpcAddress, consoleUrl: server.consoleUrl });
