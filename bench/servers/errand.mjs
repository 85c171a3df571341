import { setTimeout as delay } from "node:timers/promises";
import { defineAgent, serve } from "../../dist/index.js";
import { reportToParent } from "./parent.mjs";

async function* count(chunks) {
  for (let index = 0; index < chunks; index++) yield `${index} `;
}

/** Each chunk is the time at which it was made, on the clock that all processes of a machine share. */
async function* stamps(count) {
  for (let index = 0; index < count; index++) {
    await delay(20);
    yield `${process.hrtime.bigint()} `;
  }
}

const agent = defineAgent({
  name: "Bench",
  description: "Echoes text, or streams or pauses when a data part says so",
  async run(task) {
    const { text, data } = task.input;
    if (data?.chunks) await task.artifact("numbers", () => count(data.chunks));
    else if (data?.stamps) await task.artifact("stamps", () => stamps(data.stamps));
    else if (data?.pause) await task.ask("go on", "Go on?");
    else return text;
  },
});

const server = await serve(agent, { port: 0, consolePort: process.env.ERRAND_ADMIN_TOKEN && 0 });
reportToParent(server.localUrl, server.consoleUrl);
