import { defineAgent } from "../../agent/define-agent.ts";
import { passagesOn, SHELVES, sharedTerms } from "./library.ts";

export const retrieval = defineAgent({
  name: "Retrieval",
  description: "Finds the sentences on one shelf of the library that share words with a question",
  skills: SHELVES.map((id) => ({ id, description: `Searches the ${id}`, tags: ["search"], examples: ["breakwater"] })),
  inputModes: ["text/plain"],
  outputModes: ["application/json"],

  async run(task) {
    await task.progress(`Searching the ${task.skill}`);
    return { data: passagesOn(task.skill).filter(({ text }) => sharedTerms(text, task.input.text).length > 0) };
  },
});
