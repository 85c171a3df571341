import { testAgent } from "errand/testing";
import { onTestFinished } from "vitest";

/** An agent under test until the test ends, from its `run` alone or from more of a definition. */
export function underTest(definition, options = {}) {
  const given = typeof definition === "function" ? { run: definition } : definition;
  const agent = testAgent({ name: "Test", description: "An agent under test", ...given }, options);
  onTestFinished(() => agent.close());
  return agent;
}

/** Every behaviour of a run must be the same however often it is replayed. */
export const MODES = [
  ["in one go", { crashAfterEachOperation: false }],
  ["crashing after each operation", { crashAfterEachOperation: true }],
];
