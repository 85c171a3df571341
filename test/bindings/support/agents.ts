import { defineAgent } from "errand";
import { gate } from "../../support/server.ts";

export function agent(definition) {
  return defineAgent({ name: "Clerk", description: "Does as the test says", ...definition });
}

/** Delivers the parts that it was sent. */
export function echo(definition = {}) {
  return agent({ run: (task) => task.input.message.parts, ...definition });
}

/** Asks where to go when it is sent "ask", and otherwise echoes. */
export function asker(definition = {}) {
  return agent({
    async run(task) {
      if (task.input.text !== "ask") return task.input.message.parts;
      return `To ${(await task.ask("depot", "Which depot?")).text}`;
    },
    ...definition,
  });
}

/** Streams "North", stops until `open` is called, and then streams "wind". `signals` has one entry for each run. */
export function gated() {
  const { open, opened } = gate();
  const signals = [];
  const definition = agent({
    async run(task) {
      signals.push(task.signal);
      await task.artifact("report", async function* () {
        yield "North";
        await opened;
        yield "wind";
      });
    },
  });
  return { agent: definition, open, signals };
}
