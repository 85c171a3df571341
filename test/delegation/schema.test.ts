import { expect, test } from "vitest";
import { z } from "zod";
import { MODES, underTest } from "../support/agent.ts";
import { agentOf } from "../trust/support.ts";

test.each(MODES)("a child's data is checked by the schema, %s", async (_, mode) => {
  const pricing = agentOf({ name: "Pricing", run: ({ input }) => ({ data: { price: input.text } }) });
  const schema = z.object({ price: z.string().regex(/^\d+$/).transform(Number) });
  const run = async (task) => ({ data: (await task.delegate("quote", "pricing", task.input.text, { schema })).data });
  const agent = underTest(run, { ...mode, agents: [pricing] });
  expect((await agent.send("12")).data).toEqual({ price: 12 });
  expect(await agent.send("free")).toMatchObject({
    state: "failed",
    status: expect.stringMatching(/does not fit its schema: data.price/),
  });
});
