import { defineAgent } from "errand";

export default defineAgent({
  name: "Refunds",
  description: "Pays a refund once someone has approved it",
  async run(task) {
    const amount = await task.step("price", () => task.input.text.length); // any call of yours
    const { approved } = await task.approve("refund", `Refund ${amount} euros?`, { timeout: "3d" });
    if (!approved) return "Nothing was paid";
    await task.step("pay", ({ idempotencyKey }) => console.log("Paying", amount, idempotencyKey));
    return `Paid ${amount} euros`;
  },
});
