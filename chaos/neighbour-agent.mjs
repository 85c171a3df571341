/** The agent of the witness, and of the callers who make trouble. */
import { setTimeout as delay } from "node:timers/promises";
import { defineAgent } from "errand";
import { trueNow } from "../scripts/true-clock.mjs";

const SCENES = {
  quick: (task) => task.step("work", () => "done"),
  hang: (task, { until }) => task.step("hang", () => delay(Math.max(0, until - trueNow()))),
  large: (_task, { bytes }) => "x".repeat(bytes),
  sleep: (task, { ms }) => task.sleep("sleep", ms),
  block: (task, { ms }) => task.step("block", () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms)),
  poison: (task) => task.step("kill", () => process.kill(process.pid, "SIGKILL")),
};

export default defineAgent({
  name: "Neighbour",
  description: "Does what its message names",
  run: (task) => SCENES[task.input.data.scene](task, task.input.data),
});
