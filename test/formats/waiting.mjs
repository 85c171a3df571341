// The code under the tasks in waiting.db and waiting.sql of every format. Its operations must stay as they are.
import { defineAgent } from "errand";

/** The webhook in the stores of format 1. A test replaces it in its copy of the store. */
export const WEBHOOK = "http://127.0.0.1:9/hook";

/** It sleeps for as long as its message says. `work` is the body of each step. */
export function sleeperWith(work) {
  return defineAgent({
    name: "Sleeper",
    description: "Sleeps between two steps",
    async run(task) {
      await task.step("before", () => work("before"));
      await task.artifact("count", () => Array.from({ length: 100 }, (_, index) => `${index} `));
      await task.sleep("nap", task.input.text);
      return task.step("after", () => work("after"));
    },
  });
}
