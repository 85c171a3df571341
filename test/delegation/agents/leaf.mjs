import { defineAgent } from "errand";
import { step } from "./work.mjs";

export default defineAgent({
  name: "leaf",
  description: "Does the work",
  async run(task) {
    await step(task, "search");
    const { text } = await task.ask("depot", "Which depot?");
    await step(task, "book");
    return `Booked ${text}`;
  },
});
