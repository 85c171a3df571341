// The code under the stored tasks of every format. Its operations must stay as they are.
import { defineAgent } from "errand";

/** `work` is the body of each step, by the step's name. */
export function agentsWith(work) {
  const desk = defineAgent({
    name: "Desk",
    description: "Books what a clerk has priced",
    reply: ({ text }) => (text === "hello" ? "Hello" : undefined),
    async run(task) {
      const { text } = task.input;
      const slot = await task.step("find", () => work("find", text));
      await task.artifact("plan", () => ["Zoë's ", "slot: ", slot]);
      const price = await task.delegate("price", "clerk", text, { timeout: "36500d" });
      const booking = await task.step("book", ({ idempotencyKey }) => work("book", text, idempotencyKey));
      const said = (await task.conversation()).map(({ parts }) => parts[0].text);
      return `${booking} for ${price.text}, after: ${said.join(" | ")}`;
    },
  });
  const clerk = defineAgent({
    name: "Clerk",
    description: "Names a price once it is approved",
    async run(task) {
      await task.cost({ amount: 0.25, currency: "EUR" });
      const { approved } = await task.approve("price", "40 euros?", { timeout: "36500d" });
      return approved ? "40 euros" : "nothing";
    },
  });
  const front = defineAgent({
    name: "Front",
    description: "Stands in for the tally",
    standIn: true,
    run: (task) => task.forward("tally", "tally", { timeout: "36500d" }),
  });
  const tally = defineAgent({
    name: "Tally",
    description: "Joins three messages, in turns",
    turns: {
      inputTimeout: "36500d",
      play({ message, task, deliver }) {
        const count = (task?.metadata.count ?? 0) + 1;
        deliver({ artifact: { artifactId: "all", parts: message.parts }, append: count > 1 });
        return { state: count < 3 ? "TASK_STATE_INPUT_REQUIRED" : "TASK_STATE_COMPLETED", metadata: { count } };
      },
    },
  });
  return [desk, clerk, front, tally];
}

export const TOKEN = "ann".padEnd(32, "x");
export const OPTIONS = {
  port: 0,
  grpcPort: false,
  tokens: { ann: TOKEN },
  retention: "36500d",
  allowOutbound: ["127.0.0.1"],
  handleSignals: false,
};
