import { defineAgent, serve } from "../../dist/index.js";
import { reportToParent } from "./parent.mjs";

async function* count(chunks) {
  for (let index = 0; index < chunks; index++) yield `${index} `;
}

const agent = defineAgent({
  name: "Bench",
  description: "Echoes text, or streams or pauses when a data part says so",
  async run(task) {
    const { text, data } = task.input;
    if (data?.chunks) await task.artifact("numbers", () => count(data.chunks));
    else if (data?.pause) await task.ask("go on", "Go on?");
    else return text;
  },
});

reportToParent((await serve(agent, { port: 0 })).url);
