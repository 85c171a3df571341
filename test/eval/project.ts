import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { folder } from "../cli/folder.ts";
import { errand, ROOT } from "../support/process.ts";

/** A user's folder that can import the installed frameworks. */
export function project(files) {
  const dir = folder(files);
  symlinkSync(join(ROOT, "node_modules"), join(dir, "node_modules"));
  return {
    dir,
    read: (name) => readFileSync(join(dir, name), "utf8"),
    write: (name, content) => writeFileSync(join(dir, name), content),
    run: (args = [], env = {}) => errand(["eval", "cases.yaml", ...args], { cwd: dir, env }).exited,
  };
}

/** Support has a child that asks a question, retries a step and waits for an event. */
export const CHAIN = `
import { appendFileSync } from "node:fs";
let runs = 0;
export default [
  { name: "Support", description: "Refunds", async run(task) {
    appendFileSync("ran.txt", "x");
    const { text } = task.input;
    if (text.startsWith("echo ")) return text.slice(5);
    if (text === "crash") throw new TypeError("No such order");
    if (text === "stray") await task.step("stray", () => new Promise(() => setTimeout(() => { throw new Error("Stray"); })));
    if (text === "hang") await task.step("hang", () => new Promise(() => {}));
    if (text === "flaky") return ++runs % 4 === 0 ? "bad" : "good";
    if (text === "token") return (await task.requireAuth("shop", "Sign in")).length + " characters";
    const { data } = await task.delegate("trace", "logistics", text);
    const { approved } = await task.approve("refund", "Refund " + data.euros + " euros?", { timeout: "2h" });
    if (!approved) return "Nothing was paid";
    await task.step("pay", () => { if (process.env.BROKEN) throw new Error("The bank is down"); });
    await task.cost({ amount: 0.02, currency: "USD" });
    return ["Paid " + data.euros + " euros", { data }];
  } },
  { name: "Logistics", description: "Traces", async run(task) {
    const { text: city } = await task.ask("city", "Which city?");
    await task.step("look up", ({ attempt }) => { if (attempt < 2) throw new Error("Busy"); }, { retries: 1, backoff: "1m" });
    await task.sleep("van", "1h");
    const { euros } = await task.waitFor("scanned", { timeout: "1d" });
    return { data: { city, euros } };
  } },
];`;
