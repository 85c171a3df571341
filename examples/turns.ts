import { defineAgent } from "errand";

export default defineAgent({
  name: "Shopping list",
  description: "Keeps a list until you say done",
  turns: {
    rerun: true,
    play(turn) {
      const item = turn.message.parts[0]?.text ?? "";
      const count = Number(turn.task?.metadata?.count ?? 0);
      if (item === "done") return { state: "TASK_STATE_COMPLETED", message: { parts: [{ text: `${count} items` }] } };
      turn.deliver({ artifact: { artifactId: "list", parts: [{ text: `${item}\n` }] }, append: count > 0 });
      const message = { parts: [{ text: "What else?" }] };
      return { state: "TASK_STATE_INPUT_REQUIRED", message, metadata: { count: count + 1 } };
    },
  },
});
