// Streams the chunks in its message's data, and stops halfway until there is a file named "open" in the working folder.
import { existsSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { defineAgent } from "errand";

export default defineAgent({
  name: "Halting",
  description: "Stops in the middle of an artifact",
  async run(task) {
    const { before, after } = task.input.data;
    await task.artifact("result", async function* () {
      yield* before;
      while (!existsSync("open")) await delay(5);
      yield* after;
    });
  },
});
