import { defineAgent } from "errand";
import { effect, opened } from "./effects.mjs";

export default defineAgent({
  name: process.env.AGENT_NAME ?? "Limited",
  description: "Runs one step at a time, until the gate that its message names is open",
  run(task) {
    const work = () => {
      effect(task.input.text);
      return opened(task.input.text);
    };
    return task.step("call", work, { concurrency: { key: "provider", max: 1 } });
  },
});
