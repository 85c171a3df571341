import { test } from "vitest";
import { ON_POSTGRES } from "../support/stores.ts";
import { survivesKills } from "./story.ts";

// Each kill costs five seconds on PostgreSQL, so only one API is tried there.
test.for(ON_POSTGRES ? ["Responses"] : ["Responses", "Chat Completions"])(
  "an OpenAI agent on %s survives four kills",
  { timeout: 240_000 },
  (API) => survivesKills("openai-agents.mjs", { env: { API } }),
);
