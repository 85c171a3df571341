import { defineAgent } from "../../agent/define-agent.ts";
import { DelegationError } from "../../agent/delegation-error.ts";
import { Rejected } from "../../protocol/errors.ts";
import { type Passage, SHELVES } from "./library.ts";

const TOPICS = "Northport's ferry, harbour, parcels and puffins";

export const research = defineAgent({
  name: "Research",
  description: "Answers a question from a small library, by delegating the retrieval, the summary and its review",
  skills: [
    {
      id: "report",
      name: "Report",
      description: `Ask about ${TOPICS}.`,
      tags: ["research"],
      examples: ["Why is the ferry cancelled in storms?", "Where do puffins nest?"],
    },
  ],
  inputModes: ["text/plain"],
  outputModes: ["text/plain"],

  async run(task) {
    const question = task.input.text;
    const found = await Promise.all(
      SHELVES.map((skill) => task.delegate(`search ${skill}`, "retrieval", question, { skill, relay: "progress" })),
    );
    const passages = found.flatMap(({ data }) => data as Passage[]);
    if (passages.length === 0) throw new Rejected(`The library has nothing on that. It covers ${TOPICS}.`);

    const draft = await task.delegate("summarise", "summary", [question, { data: passages }]);
    try {
      const verdict = await task.delegate("review", "review", draft.text, { timeout: "10m" });
      await task.artifact("report", `${draft.text}\n${verdict.text}\n`, { metadata: { approved: true } });
    } catch (error) {
      if (!(error instanceof DelegationError)) throw error;
      // The draft is still useful, as long as it is clearly marked as not approved.
      const marked = `DRAFT, NOT APPROVED. ${error.message}\n\n${draft.text}`;
      await task.artifact("draft", marked, { metadata: { approved: false } });
    }
  },
});
