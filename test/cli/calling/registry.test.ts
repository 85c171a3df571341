import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { agentMessage, cardAt, mockServer } from "../../client/support/mock.ts";
import { errand, tempDir } from "../../support/process.ts";

test.each([
  ["its entry's credential before ERRAND_AUTH", "own", [], "Bearer of-the-entry"],
  ["--auth before its entry's", "own", ["--auth", "Bearer of-the-flag"], "Bearer of-the-flag"],
  ["ERRAND_AUTH when its entry has none", "bare", [], "Bearer of-the-shell"],
])("an agent in the registry gets %s, and the headers of both", async (_, name, flags, authorization) => {
  const { url, calls } = await mockServer((call) =>
    call.method.startsWith("GET") ? call.send(200, cardAt(call.origin)) : call.result({ message: agentMessage("hi") }),
  );
  const registry = join(tempDir(), "agents.json");
  const bare = { card: url, headers: { "X-Api-Key": "key" } };
  writeFileSync(registry, JSON.stringify({ agents: { bare, own: { ...bare, auth: "Bearer of-the-entry" } } }));
  const env = { ERRAND_REGISTRY: registry, ERRAND_AUTH: "Bearer of-the-shell" };
  await errand(["send", name, "hello", "-H", "X-Trace: 1", ...flags], { env }).exited;
  expect(calls.at(-1).headers).toMatchObject({ authorization, "x-api-key": "key", "x-trace": "1" });
});
