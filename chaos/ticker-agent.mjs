/** Every replica tries to begin each tick of its schedule. */
import { defineAgent } from "errand";

export default defineAgent({
  name: "Ticker",
  description: "Runs once a second",
  schedules: [{ name: "second", cron: "* * * * * *" }],
  run: (task) => task.step("tick", () => "done"),
});
