import { defineAgent } from "../dist/index.js";

/** With `CHANGED` it has one more step, so that every task of the unchanged code would be held. */
export default defineAgent({
  name: "Shop",
  description: "Echoes text, or orders and waits for the payment",
  async run(task) {
    if (!task.input.data) return task.input.text;
    const url = await task.eventUrl("paid");
    await task.step("order", () => ({ callback: url }));
    if (process.env.CHANGED) await task.step("check for fraud", () => {});
    return { data: await task.waitFor("paid") };
  },
});
