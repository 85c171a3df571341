import { Task } from "@a2a-js/sdk";
import { fromExecutor } from "errand/integrations";
import { CARD, executorOf, said } from "../../executor/executors.ts";
import { effect, isOpen, opened } from "./effects.mjs";

const executor = executorOf(async (out, { task, userMessage }) => {
  const text = said(userMessage);
  effect(text, { task: task && Task.toJSON(task) });
  if (text === "hello") return opened("work").then(() => out.reply("Hello to you"));
  out.open({ metadata: { order: "A-1" } });
  out.artifact("log", `${text};`, { append: task !== undefined });
  if (!task) return out.status("INPUT_REQUIRED", "Go on?");
  out.artifact(isOpen("work") ? "second try" : "first try", "Draft");
  out.status("WORKING", "Under way");
  await opened("work");
  out.status("COMPLETED");
});

export default [fromExecutor(executor, CARD), fromExecutor(executor, CARD, { id: "again", rerun: true })];
