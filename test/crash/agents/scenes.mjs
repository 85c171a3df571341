import { defineAgent, TimeoutError } from "errand";
import { effect, gatedStep, isOpen, opened } from "./effects.mjs";

const never = () => new Promise(() => {});
const throwLater = (message) =>
  setTimeout(() => {
    throw new Error(message);
  });

/** A message's text names the scene. */
const scenes = {
  quick: () => "done",

  async steps(task) {
    const results = [];
    for (const name of ["one", "two", "three"]) results.push(await gatedStep(task, name));
    return results.join(" ");
  },
  bystander: (task) => gatedStep(task, "bystander"),

  async credential(task) {
    const key = await task.requireAuth("key", "Your key, please.");
    await gatedStep(task, "use");
    return key.toUpperCase();
  },

  async deadline(task) {
    try {
      await task.approve("go", "Go?", { timeout: task.input.data.ms });
      return "answered";
    } catch (error) {
      if (error instanceof TimeoutError) return "timed out";
      throw error;
    }
  },
  async sleep(task) {
    await Promise.all([task.sleep("nap", task.input.data.ms), task.progress("asleep")]);
    return "awake";
  },

  async echo(task) {
    const { odd } = task.input.data;
    const result = await task.step(odd, () => {
      effect("echo");
      return { [odd]: odd };
    });
    await task.artifact(odd, () => [odd, odd]);
    const answer = await task.ask(odd, odd);
    return { data: { result, answer: answer.text, contextId: task.contextId } };
  },

  async upgraded(task) {
    await gatedStep(task, process.env.FIRST_STEP);
    await task.ask("go", "Go?");
    return "done";
  },

  killer: (task) =>
    task.step("kill", async () => {
      await opened("kill");
      effect("kill");
      process.kill(process.pid, "SIGKILL");
      await never();
    }),

  throws() {
    throw new Error("secret detail");
  },
  hangs: never,
  async "leaves a rejection"(task) {
    void Promise.reject(new Error("secret detail"));
    await task.step("wait", () => new Promise((resolve) => setImmediate(resolve)));
    return "done";
  },
  "throws from a timer": (task) => task.step("wait", () => throwLater("secret detail") && never()),
  "throws from a tick": () =>
    new Promise(() =>
      process.nextTick(() => {
        throw new Error("secret detail");
      }),
    ),
  "throws after its end"() {
    const timer = setInterval(() => {
      if (!isOpen("late")) return;
      clearInterval(timer);
      throw new Error("secret detail");
    }, 5);
    return "done";
  },
  "throws when canceled": (task) =>
    task.step("wait", ({ signal }) => {
      signal.addEventListener("abort", () => {
        throw new Error("secret detail");
      });
      effect("listening");
      return never();
    }),
};

// Begun while the file loads, so these belong to no task.
void opened("stray exception").then(() => throwLater("nobody's fault"));
void opened("stray rejection").then(() => Promise.reject(new Error("nobody's fault")));

export default defineAgent({
  name: "Scenes",
  description: "Plays the scene that a message names",
  reply({ text }) {
    if (text === "throws from a timer in reply") return throwLater("secret detail") && never();
  },
  run: (task) => scenes[task.input.text](task),
});
