import { defineAgent, serve } from "../../dist/index.js";
import { reportToParent } from "./parent.mjs";

const about = { description: "Gives back a copy of a file", inputModes: ["*/*"] };
const parent = defineAgent({
  ...about,
  name: "Parent",
  run: async (task) => (await task.delegate("copy", process.env.CHILD, task.input.files)).files,
});
const child = defineAgent({
  ...about,
  name: "Child",
  async run(task) {
    await task.file("copy.bin", async () => (await task.open(task.input.files[0])).stream);
  },
});

const server = await serve(process.env.CHILD ? parent : child, { port: 0 });
reportToParent({ url: server.localUrl, pid: process.pid }, () => server.close());
