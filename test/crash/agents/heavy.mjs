import { defineAgent } from "errand";

const MB = 1_000_000;
/** A new string each time, as real data is. */
const text = (bytes, letter) => Buffer.alloc(bytes, letter).toString();

const scenes = {
  async streamed(task) {
    await task.artifact("report", function* () {
      for (let chunk = 0; chunk < 30; chunk++) yield text(MB, "s");
    });
  },
  async whole(task) {
    await task.ask("go", "Go?");
    await task.artifact("report", text(30 * MB, "w"));
  },
  async journal(task) {
    let sum = 0;
    for (let page = 0; page < 300; page++) {
      const read = await task.step("read", () => `${page} ${text(0.9 * MB, "j")}`);
      sum += Number.parseInt(read, 10) * read.length;
    }
    await task.ask("go", "Go?");
    return String(sum);
  },
  async slow(task) {
    await task.step("work", () => new Promise((resolve) => setTimeout(resolve, 300)));
    return "done";
  },
  async recall(task) {
    const earlier = await task.conversation();
    await task.step("work", () => new Promise((resolve) => setTimeout(resolve, 300)));
    return String(earlier.length > 0);
  },
  hang: (task) => task.step("hang", () => new Promise(() => {})),
  quick: () => "done",
};

export default defineAgent({
  name: "Heavy",
  description: "Makes large tasks and journals",
  run: (task) => scenes[task.input.message.parts[0].text](task),
});
