import { setTimeout as delay } from "node:timers/promises";
import { defineAgent } from "errand";

const WORK = {
  compute() {
    for (const end = performance.now() + 10; performance.now() < end; );
  },
  wait: () => delay(500),
};

export default defineAgent({
  name: "Busy",
  description: "Computes for 10 ms, waits for half a second, or asks a question",
  async run(task) {
    const work = WORK[task.input.text];
    await (work ? task.step("work", work) : task.ask("go", "Go on?"));
    return "Done";
  },
});
