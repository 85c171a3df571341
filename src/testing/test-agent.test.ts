import { setTimeout as delay } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { openTestAgent } from "./test-agent.ts";

test.for([
  ["a message", (agent) => agent.send("go")],
  ["a tick", (agent) => agent.fire("daily")],
])(
  "after a slow start, the first task from %s is not replayed as if it were from before a deploy",
  async ([, begin]) => {
    const run = vi.fn((task) => task.ask("go", "Go on?"));
    const schedules = [{ name: "daily", cron: "0 0 * * *" }];
    const { agent, runtime } = openTestAgent({ name: "Test", description: "Asks", schedules, run }, {});
    onTestFinished(() => agent.close());
    vi.spyOn(runtime, "releaseHeld").mockImplementation(() => delay(300));

    expect((await begin(agent)).state).toBe("input-required");
    await agent.advance(1);
    expect(run).toHaveBeenCalledTimes(1);
  },
);
