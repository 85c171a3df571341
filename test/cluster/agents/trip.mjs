import { defineAgent } from "errand";
import { effect, opened } from "../../crash/agents/effects.mjs";

/** Version 2 has one more step before the approval, so it could not go on with a task of version 1. */
export function trips(version) {
  const step = (task, name, details) => task.step(name, () => effect(name, { version, ...details }));
  return defineAgent({
    name: "Trips",
    description: "Books a trip",
    version,
    steerable: true,
    async run(task) {
      const url = await task.eventUrl("paid");
      await task.step("order", () => {
        effect("order", { version, url });
        return opened("order");
      });
      const { amount } = await task.waitFor("paid");
      const city = (await task.messages()).at(-1)?.text ?? task.input.text;
      if (version === "2") await step(task, "check for fraud");
      const notify = (notice) => effect("notify", { version, url: notice.url });
      const { by } = await task.approve("book", `Book ${city} for ${amount}?`, { scope: "manager", notify });
      await step(task, "book", { city });
      return `${city}, approved by ${by}, on version ${version}`;
    },
  });
}

export default process.env.VERSIONS.split(",").map(trips);
