import { test } from "vitest";
import { ON_POSTGRES } from "../support/stores.ts";
import { survivesKills } from "./story.ts";

const CASES = [
  ["createAgent", "openai"],
  ["createReactAgent", "anthropic"],
];

// Each kill costs five seconds on PostgreSQL, so there one case runs.
test.for(ON_POSTGRES ? CASES.slice(0, 1) : CASES)(
  "a graph of %s on %s survives four kills",
  { timeout: 240_000 },
  ([GRAPH, PROVIDER]) => survivesKills("langgraph.mjs", { env: { GRAPH, PROVIDER } }),
);
