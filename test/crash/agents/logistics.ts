import { defineAgent } from "errand";
import { effect, gatedStep, opened } from "./effects.mjs";

async function* explain(slots: string[]) {
  effect("explain");
  for (let word = 0; word < 20; word++) {
    if (word === 10) await opened("explain");
    yield `${slots[0]}-${word} `;
  }
}

export default defineAgent({
  name: "Logistics",
  description: "Finds late parcels and rebooks them",
  async run(task) {
    const slots = await task.step("find slots", () => {
      effect("find slots");
      return ["noon"];
    });
    await task.artifact("plan.md", () => explain(slots));
    const { approved } = await task.approve("rebook", "Rebook for tomorrow?", { timeout: "4h" });
    if (!approved) return "Left as it was";
    await gatedStep(task, "book");
    return "Rebooked";
  },
});
