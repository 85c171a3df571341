import { existsSync, writeFileSync } from "node:fs";
import { defineAgent } from "errand";

const { CHILD } = process.env;

/** The first attempt stops halfway, and waits to be killed. */
async function* copyOf(task) {
  const { stream, size } = await task.open(task.input.files[0]);
  let read = 0;
  for await (const chunk of stream) {
    yield chunk;
    read += chunk.length;
    if (read < size / 2 || existsSync("halfway")) continue;
    writeFileSync("halfway", "");
    await new Promise(() => {});
  }
}

export default defineAgent({
  name: "Courier",
  description: "Has its child copy a file",
  inputModes: ["*/*"],
  async run(task) {
    if (CHILD) return (await task.delegate("copy", CHILD, task.input.files)).files;
    await task.file("copy.bin", () => copyOf(task));
  },
});
