// An agent that uses as much of one thing as its message says, such as "step 1024".
import { defineAgent } from "errand";

const MIB = 1024 * 1024;
const nested = (depth) => JSON.parse("[".repeat(depth) + "]".repeat(depth));

/** Chunks that have `bytes` in all as JSON parts. */
function* chunks(bytes) {
  const wrapping = JSON.stringify([{ text: "" }]).length;
  for (let left = bytes; left > 0; ) {
    const size = left < 2 * MIB ? left : MIB;
    left -= size;
    yield "x".repeat(size - wrapping);
  }
}

const USES = {
  step: (task, bytes) => task.step("large", () => "x".repeat(bytes - 2)),
  stepDepth: (task, depth) => task.step("deep", () => nested(depth)),
  progress: (task, bytes) => task.progress("x".repeat(bytes - JSON.stringify([{ text: "" }]).length)),
  progressParts: (task, count) => task.progress(Array(count).fill("x")),
  artifact: (task, bytes) => task.artifact("large", () => chunks(bytes)),
  artifactAndMore: (task, bytes) => USES.artifact(task, bytes).then(() => task.artifact("more", "")),
  child: (task, bytes) => task.delegate("child", "greedy", `artifact ${bytes}`),
  descend: (task, levels) => levels > 0 && task.delegate("child", "greedy", `descend ${levels - 1}`),
  ask: (task) => task.ask("more", "More?"),
  credential: (task) => task.requireAuth("key", "A key, please"),
};

export default defineAgent({
  name: "Greedy",
  description: "x".repeat(Number(process.env.DESCRIPTION_BYTES ?? 1)),
  async run(task) {
    const [use, size] = task.input.text.slice(0, 100).split(" ");
    if (use === "echo") return task.input.message.parts;
    if (use === "conversation") return String(JSON.stringify(await task.conversation()).length);
    await USES[use]?.(task, Number(size));
  },
});
