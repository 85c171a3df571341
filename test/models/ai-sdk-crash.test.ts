import { test } from "vitest";
import { newerNode } from "../support/newer-node.ts";
import { ON_POSTGRES } from "../support/stores.ts";
import { survivesKills } from "./story.ts";

const SLOW = { timeout: 240_000 };
// Each kill costs five seconds on PostgreSQL, so there each version has one provider.
const providers = (onPostgres) => (ON_POSTGRES ? [onPostgres] : ["openai", "anthropic"]);

test.for(providers("openai"))("an agent of ai 6 on %s survives four kills", SLOW, (PROVIDER) =>
  survivesKills("ai-sdk.mjs", { env: { PROVIDER } }),
);

test.for(providers("anthropic"))("an agent of ai 7 on %s survives four kills", SLOW, (PROVIDER, context) => {
  const node = [newerNode(context), "--import", new URL("ai-7.mjs", import.meta.url).href];
  return survivesKills("ai-sdk.mjs", { node, env: { PROVIDER, APPROVAL: "toolApproval" } });
});
