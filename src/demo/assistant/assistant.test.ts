import { scriptedModel } from "errand/ai-sdk";
import { expect, test, vi } from "vitest";
import { underTest } from "../../../test/support/agent.ts";
import { modelServer } from "../../../test/support/models.ts";
import { assistantOn } from "./assistant.ts";
import { loadAssistant } from "./load.ts";
import { script } from "./script.ts";

test.each([
  ["yes", "The refund is on its way."],
  ["no", "I have refunded nothing."],
])("the scripted model says what it is, traces a parcel, and takes %s for an answer", async (answer, ending) => {
  const agent = underTest(assistantOn(scriptedModel(script), "a script"), { crashAfterEachOperation: true });
  const asked = await agent.send("Where is pkg-1042?");
  expect(asked).toMatchObject({
    text: expect.stringMatching(/scripted model.*2 days late/s),
    status: expect.stringContaining('"euros": 10'),
  });
  expect(await agent.answer(asked, answer)).toMatchObject({
    state: "completed",
    text: expect.stringContaining(ending),
  });
});

test("with a key it uses a real model, and its card says which", async () => {
  expect((await loadAssistant()).agent.description).toContain("a scripted model");
  const { env } = await modelServer(() => ({ text: ["From the provider"] }));
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  const { agent } = await loadAssistant();
  expect([agent.description, (await underTest(agent).send("Hello")).text]).toEqual([
    expect.stringContaining("Claude"),
    "From the provider",
  ]);
});
