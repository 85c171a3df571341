import { defineAgent } from "errand";
import { testAgent } from "errand/testing";
import { describe, expect, onTestFinished, test } from "vitest";
import { MODES } from "../../../test/support/agent.ts";
import { gate } from "../../../test/support/server.ts";
import { research } from "./research.ts";
import { retrieval } from "./retrieval.ts";
import { review } from "./review.ts";
import { summary } from "./summary.ts";

const standIn = (name, run) => defineAgent({ name, description: "A stand-in", run });

describe.each(MODES)("research, %s", (_, mode) => {
  function ask(question, standIns = {}) {
    const agent = testAgent(research, { ...mode, agents: Object.values({ retrieval, summary, review, ...standIns }) });
    onTestFinished(() => agent.close());
    return agent.send(question);
  }

  test.each([
    ["Why is the ferry cancelled in storms?", /^- The ferry is cancelled when.*council-march.*gazette-january/s],
    ["What will the breakwater cost?", /^- The breakwater will cost 6 million euros.*match their 2 sources/s],
    ["How do parcels reach Northport?", /^- Four parcels in five/],
  ])("reports on %j, the best passage first", async (question, report) => {
    const { state, text, task } = await ask(question);
    expect([state, text]).toEqual(["completed", expect.stringMatching(report)]);
    expect(task.artifacts).toMatchObject([{ name: "report", metadata: { approved: true } }]);
  });

  test("has all three shelves searched at once", async () => {
    const begun = new Set();
    const all = gate();
    const waitsForTheOthers = defineAgent({
      ...retrieval,
      async run(task) {
        if (begun.add(task.skill).size === 3) all.open();
        await task.step("meet", () => all.opened);
        return retrieval.run(task);
      },
    });
    expect((await ask("ferry", { retrieval: waitsForTheOthers })).state).toBe("completed");
  });

  test("leaves the draft, marked, when the review finds a single source", async () => {
    const { state, text, task } = await ask("Where do puffins nest?");
    expect(state).toBe("completed");
    expect(text).toMatch(/^DRAFT, NOT APPROVED\. .*rests on gazette-july alone.*\n\n- Puffins have nested/);
    expect(task.artifacts).toMatchObject([{ name: "draft", metadata: { approved: false } }]);
  });

  test("and when it finds a false quotation, or fails", async () => {
    const careless = standIn("Summary", () => "- The ferry never sails. [harbour-survey]\n");
    expect((await ask("ferry", { summary: careless })).artifacts.draft.text).toMatch(/Line 1 is not.*never sails/s);
    const broken = standIn("Review", () => Promise.reject(new Error("Out of ink")));
    expect((await ask("ferry", { review: broken })).artifacts.draft.text).toMatch(/Review failed.*\n- .*ferr/s);
  });

  test.each(["What is a quasar?", "why is it?"])("rejects %j, and says what the library covers", async (question) => {
    expect(await ask(question)).toMatchObject({ state: "rejected", status: expect.stringContaining("It covers") });
  });
});
